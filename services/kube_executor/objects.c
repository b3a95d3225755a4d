#include "kube_executor/objects.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { LABEL_MAX = 63 };

const char *objects_attempt_name(struct arena *arena, const struct booking *booking)
{
    return arena_printf(arena, "%s-try%d", job_host_prefix(arena, booking->job_id), booking->attempt_number);
}

const char *objects_pod_name(struct arena *arena, const struct booking *booking)
{
    return arena_printf(arena, "%s-try%d", job_host_name(arena, booking->job_id, booking->learner.number),
                        booking->attempt_number);
}

bool objects_share_claim(const struct site *site, const struct booking *booking)
{
    return site->kube->shared_class && booking->n_learners > 1;
}

json_t *objects_pairs(struct kube_pairs pairs)
{
    json_t *object = json_object();
    for (size_t i = 0; i < pairs.count; i++)
        json_object_set_new(object, pairs.items[i].key, json_string(pairs.items[i].value));
    return object;
}

/* As near to it as a label may be: ada@example.com gives ada_example.com. */
static json_t *as_label(const char *text)
{
    char label[LABEL_MAX];
    size_t length = 0;
    for (; *text && length < LABEL_MAX; text++)
        if (isalnum((unsigned char)*text) || length > 0)
            label[length++] = (char)(isalnum((unsigned char)*text) || strchr(".-", *text) ? *text : '_');
    while (length > 0 && !isalnum((unsigned char)label[length - 1]))
        length--;
    return json_stringn(label, length);
}

static json_t *attempt_labels(const struct site *site, const struct booking *booking)
{
    return json_pack("{ss so}", LABEL_INSTALLATION, site->installation, LABEL_ATTEMPT,
                     json_sprintf("%" PRId64, booking->learner.attempt));
}

json_t *objects_metadata(const struct site *site, const struct launch *launch, const char *name, struct owner owner)
{
    const struct booking *booking = launch->booking;
    json_t *labels = objects_pairs(site->kube->labels), *owners = json_array();
    json_object_update_new(labels, attempt_labels(site, booking));
    json_object_update_new(labels, json_pack("{ss ss ss so so}", "app.kubernetes.io/name", "ffdl-learner",
                                             "app.kubernetes.io/managed-by", "ffdl", "training_id", booking->job_id,
                                             "user_id", as_label(launch->job->owner), LABEL_LEARNER,
                                             json_sprintf("%d", booking->learner.number)));
    if (owner.uid) /* as the controller, or `kubectl drain` would refuse to evict the pod */
        json_array_append_new(owners, json_pack("{ss ss ss ss sb}", "apiVersion", "v1", "kind", owner.kind, "name",
                                                owner.name, "uid", owner.uid, "controller", true));
    return json_pack("{ss so so}", "name", name, "labels", labels, "ownerReferences", owners);
}

static json_t *owned_by_pod(struct arena *arena, const struct site *site, const struct launch *launch, const char *name,
                            const char *pod_uid)
{
    return objects_metadata(site, launch, name,
                            (struct owner){ "Pod", objects_pod_name(arena, launch->booking), pod_uid });
}

json_t *objects_secret(const struct site *site, const struct launch *launch, const char *pod_uid)
{
    AUTO(arena) scratch = arena_new();
    json_t *data = json_pack("{ss}", SECRET_TOKEN, launch->token);
    for (size_t i = 0; i < launch->framework->n_env; i++)
        json_object_set_new(data, arena_printf(scratch, SECRET_VARIABLE, i),
                            json_string(strchr(launch->framework->env[i], '=') + 1));
    return json_pack("{ss ss so sb so}", "apiVersion", "v1", "kind", "Secret", "metadata",
                     owned_by_pod(scratch, site, launch, objects_pod_name(scratch, launch->booking), pod_uid),
                     "immutable", true, "stringData", data);
}

static bool leads_others(const struct booking *booking)
{
    return booking->learner.number == 1 && booking->n_learners > 1;
}

json_t *objects_service(const struct site *site, const struct launch *launch, const char *pod_uid)
{
    if (!leads_others(launch->booking))
        return NULL;
    AUTO(arena) scratch = arena_new();
    return json_pack("{ss ss so s{ss sb so}}", "apiVersion", "v1", "kind", "Service", "metadata",
                     owned_by_pod(scratch, site, launch, job_host_prefix(scratch, launch->booking->job_id), pod_uid),
                     "spec", "clusterIP", "None", "publishNotReadyAddresses", true, "selector",
                     attempt_labels(site, launch->booking));
}

json_t *objects_claim(const struct site *site, const struct launch *launch, const char *pod_uid)
{
    if (!leads_others(launch->booking) || !objects_share_claim(site, launch->booking))
        return NULL;
    AUTO(arena) scratch = arena_new();
    int64_t bytes = job_limits_disk(&site->settings->job_limits, &launch->job->spec) ?: site->kube->shared_bytes;
    return json_pack("{ss ss so s{s[s] ss s{s{so}}}}", "apiVersion", "v1", "kind", "PersistentVolumeClaim", "metadata",
                     owned_by_pod(scratch, site, launch, objects_attempt_name(scratch, launch->booking), pod_uid),
                     "spec", "accessModes", "ReadWriteMany", "storageClassName", site->kube->shared_class, "resources",
                     "requests", "storage", json_sprintf("%" PRId64, bytes));
}

json_t *objects_network_policy(const struct site *site, const struct launch *launch, const char *pod_uid)
{
    if (!leads_others(launch->booking) || !site->kube->network_policy)
        return NULL;
    AUTO(arena) scratch = arena_new();
    json_auto_t *gang = json_pack("{so}", "matchLabels", attempt_labels(site, launch->booking));
    return json_pack("{ss ss so s{sO s[ss] s[{s[{sO}]}] s[{s[{sO}]}]}}", "apiVersion", "networking.k8s.io/v1", "kind",
                     "NetworkPolicy", "metadata",
                     owned_by_pod(scratch, site, launch, objects_attempt_name(scratch, launch->booking), pod_uid),
                     "spec", "podSelector", gang, "policyTypes", "Ingress", "Egress", "ingress", "from", "podSelector",
                     gang, "egress", "to", "podSelector", gang);
}
