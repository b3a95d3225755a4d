/* A learner's pod, by the contract of shim/pod.h. */
#include "kube_executor/objects.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "http_client/http_client.h"
#include "job/member.h"
#include "job/runner_protocol.h"
#include "job/volumes.h"
#include "shim/pod.h"

#define API_CA_FOLDER "/etc/ffdl/api-ca"
#define CACHE_FOLDER "/var/cache/ffdl"
#define ANNOTATION_PASSWD "ffdl/passwd"
#define ANNOTATION_GROUP "ffdl/group"

struct draft {
    struct arena *arena;
    const struct site *site;
    const struct launch *launch;
    const char *name, *image;
    json_t *volumes, *runner_mounts, *learner_mounts;
    bool has_operators_volume;
};

static void add_volume(struct draft *draft, const char *name, const char *kind, json_t *source)
{
    json_array_append_new(draft->volumes, json_pack("{ss so}", "name", name, kind, source));
}

static void add_mount(struct draft *draft, struct pod_mount mount)
{
    json_array_append_new(text_equal(mount.container, POD_RUNNER) ? draft->runner_mounts : draft->learner_mounts,
                          json_pack("{ss ss* ss sb}", "name", mount.volume, "subPath", mount.sub_path, "mountPath",
                                    mount.place, "readOnly", mount.read_only));
}

static json_t *file_from_annotation(const char *file, const char *annotation)
{
    return json_pack("{ss s{so}}", "path", file, "fieldRef", "fieldPath",
                     json_sprintf("metadata.annotations['%s']", annotation));
}

static void add_own_volumes(struct draft *draft)
{
    const struct booking *booking = draft->launch->booking;
    for (const char *const *name = WORDS("work", "tmp", "home"); *name; name++)
        add_volume(draft, *name, "emptyDir", json_object());
    add_volume(draft, "control", "emptyDir", json_pack("{ss}", "medium", "Memory"));
    add_volume(
        draft, "shm", "emptyDir",
        json_pack("{ss so}", "medium", "Memory", "sizeLimit", json_sprintf("%" PRId64, booking->size.memory_bytes)));
    add_volume(draft, "etc", "downwardAPI",
               json_pack("{s[oo]}", "items", file_from_annotation("passwd", ANNOTATION_PASSWD),
                         file_from_annotation("group", ANNOTATION_GROUP)));
    if (objects_share_claim(draft->site, booking))
        add_volume(draft, "job", "persistentVolumeClaim",
                   json_pack("{ss}", "claimName", objects_attempt_name(draft->arena, booking)));
    else
        add_volume(draft, "job", "emptyDir", json_object());
    for (size_t i = 0; i < COUNT(pod_mounts); i++)
        add_mount(draft, pod_mounts[i]);
}

static bool has_cache(const struct site *site)
{
    return site->kube->cache_claim && site->settings->cache_bytes > 0;
}

static void add_runners_volumes(struct draft *draft)
{
    if (has_cache(draft->site)) {
        add_volume(draft, "cache", "persistentVolumeClaim",
                   json_pack("{ss}", "claimName", draft->site->kube->cache_claim));
        add_mount(draft, (struct pod_mount){ POD_RUNNER, "cache", NULL, CACHE_FOLDER, false });
    }
    if (draft->site->kube->api_ca) {
        add_volume(draft, "api-ca", "secret",
                   json_pack("{ss s[{ss ss}]}", "secretName", draft->site->kube->api_ca, "items", "key", "ca.crt",
                             "path", "ca.crt"));
        add_mount(draft, (struct pod_mount){ POD_RUNNER, "api-ca", NULL, API_CA_FOLDER, true });
    }
}

/* Mounts those of the job's folders that are in this one of the operator's volumes. */
static struct err *add_operators_volume(struct draft *draft, size_t index, struct volume_binds binds)
{
    struct arena *arena = draft->arena;
    const struct kube_volume *volume = &draft->site->kube->volumes[index];
    const char *name = arena_printf(arena, VOLUME_PREFIX "%zu", index), *last_place = NULL;
    bool written = false;
    for (const struct volume_bind *bind = binds.items; bind < binds.items + binds.count; bind++) {
        struct volume_path path;
        TRY(offer_find_volume(arena, &draft->site->settings->offer, bind->volume, &path));
        if (!text_equal(path.root, volume->path) || text_equal(bind->place, last_place))
            continue;
        const char *folder = arena_printf(arena, "%s%s%s", path.rest, *path.rest ? "/" : "", bind->folder);
        add_mount(draft, (struct pod_mount){ POD_LEARNER, name, folder, bind->place, !bind->results });
        add_mount(draft, (struct pod_mount){ POD_RUNNER, "job", arena_printf(arena, WORK_ROOT "%s", bind->place),
                                             arena_printf(arena, POD_WORK "/" WORK_ROOT "%s", bind->place), false });
        written |= bind->results;
        last_place = bind->place;
    }
    if (!last_place)
        return NULL;
    add_volume(draft, name, "persistentVolumeClaim",
               json_pack("{ss sb}", "claimName", volume->claim, "readOnly", !written));
    add_mount(draft, (struct pod_mount){ POD_RUNNER, name, NULL, volume->path, !written });
    draft->has_operators_volume = true;
    return NULL;
}

static struct err *add_operators_volumes(struct draft *draft)
{
    const struct volume_binds binds = volume_binds(draft->arena, &draft->launch->job->spec);
    if (binds.count > 0 && draft->site->kube->n_volumes == 0)
        return err_new(ERR_INVALID, "this server no longer has volumes; use a bucket");
    for (size_t i = 0; i < draft->site->kube->n_volumes; i++)
        TRY(add_operators_volume(draft, i, binds));
    return NULL;
}

/* The kubelet would expand $(NAME), and reads $$ as $. */
static void set_variable(json_t *env, const char *name, const char *value)
{
    AUTO_BUF literal = { 0 };
    for (; *value; value++)
        buf_append(&literal, *value == '$' ? "$$" : value, *value == '$' ? 2 : 1);
    json_array_append_new(env, json_pack("{ss ss}", "name", name, "value", buf_text(&literal)));
}

static void set_secret_variable(const struct draft *draft, json_t *env, const char *name, const char *key)
{
    json_array_append_new(
        env, json_pack("{ss s{s{ss ss}}}", "name", name, "valueFrom", "secretKeyRef", "name", draft->name, "key", key));
}

static json_t *runner_variables(const struct draft *draft)
{
    const struct site *site = draft->site;
    json_t *env = json_array();
    set_variable(env, RUNNER_API_URL, site->api_url);
    set_secret_variable(draft, env, RUNNER_TOKEN, SECRET_TOKEN);
    set_variable(env, RUNNER_IMAGE, draft->image);
    set_variable(env, POD_NAMESPACE, site->namespace);
    set_variable(env, LOG_PART_VARIABLE, "runner");
    set_variable(env, LOG_JOB_VARIABLE, draft->launch->booking->job_id);
    if (site->settings->operating.json_logs)
        set_variable(env, LOG_FORMAT_VARIABLE, "json");
    if (objects_share_claim(site, draft->launch->booking))
        set_variable(env, POD_SHARES_JOB, "1");
    if (site->kube->api_ca)
        set_variable(env, HTTP_API_CA_FILE, API_CA_FOLDER "/ca.crt");
    if (has_cache(site)) {
        set_variable(env, RUNNER_CACHE_FOLDER, CACHE_FOLDER "/entries"); /* the top is open to others, so unfit */
        set_variable(env, RUNNER_CACHE_BYTES, arena_printf(draft->arena, "%" PRId64, site->settings->cache_bytes));
    }
    return env;
}

static json_t *learner_variables(const struct draft *draft)
{
    const struct framework *framework = draft->launch->framework;
    json_t *env = json_array();
    set_variable(env, "HOME", POD_HOME);
    set_variable(env, "USER", "learner");
    for (size_t i = 0; i < framework->n_env; i++)
        set_secret_variable(draft, env, arena_copy(draft->arena, framework->env[i], strcspn(framework->env[i], "=")),
                            arena_printf(draft->arena, SECRET_VARIABLE, i));
    if (draft->launch->booking->size.gpus == 0) { /* or an image made for CUDA would be given all of the node's */
        set_variable(env, "NVIDIA_VISIBLE_DEVICES", "void");
        set_variable(env, "CUDA_VISIBLE_DEVICES", "");
    }
    return env;
}

/* Leaves out what is 0. */
static json_t *amounts(struct resources resources)
{
    return json_pack("{so* so* so*}", "cpu",
                     resources.millicpus ? json_sprintf("%" PRId64 "m", resources.millicpus) : NULL, "memory",
                     resources.memory_bytes ? json_sprintf("%" PRId64, resources.memory_bytes) : NULL, RESOURCE_GPU,
                     resources.gpus ? json_sprintf("%" PRId64, resources.gpus) : NULL);
}

static json_t *container(const struct draft *draft, const char *name, const char *image, struct resources requests,
                         struct resources limits)
{
    return json_pack("{ss ss ss s{so so} ss s{sb sb s{s[s]}}}", "name", name, "image", image, "imagePullPolicy",
                     draft->site->kube->pull_policy, "resources", "requests", amounts(requests), "limits",
                     amounts(limits), "terminationMessagePolicy", "FallbackToLogsOnError", "securityContext",
                     "allowPrivilegeEscalation", false, "readOnlyRootFilesystem", true, "capabilities", "drop", "ALL");
}

/* The runner's requests come out of the learner's, so that the pod asks of its node just what the policy has booked.
 * The learner's limits are still all of that. */
static json_t *containers(const struct draft *draft)
{
    const struct kube_settings *kube = draft->site->kube;
    const struct resources size = draft->launch->booking->size;
    const struct resources part = { MIN(100, (size.millicpus + 4) / 5), MIN(32 * MIB, size.memory_bytes / 4), 0 };
    const struct resources rest = { MAX(size.millicpus - part.millicpus, 1), size.memory_bytes - part.memory_bytes,
                                    size.gpus };
    json_t *runner = container(draft, POD_RUNNER, kube->runner_image, part, kube->runner);
    json_t *learner = container(draft, POD_LEARNER, draft->image, rest, size);
    json_object_update_new(runner, json_pack("{s[ss] so sO}", "command", POD_RUNNER_PROGRAM, POD_RUNNER_FLAG, "env",
                                             runner_variables(draft), "volumeMounts", draft->runner_mounts));
    json_object_update_new(learner, json_pack("{s[sss] so sO}", "command", "bash", "-c", POD_LEARNER_SCRIPT, "env",
                                              learner_variables(draft), "volumeMounts", draft->learner_mounts));
    return json_pack("[oo]", runner, learner);
}

/* With an fsGroup the kubelet may change the group of every file in a volume, which it must not do to an operator's. */
static json_t *security(const struct draft *draft)
{
    const json_int_t user = draft->site->kube->user;
    return json_pack("{sb sI sI so* ss s{ss} s[{ss ss}]}", "runAsNonRoot", true, "runAsUser", user, "runAsGroup", user,
                     "fsGroup", draft->has_operators_volume ? NULL : json_integer(user), "fsGroupChangePolicy",
                     "OnRootMismatch", "seccompProfile", "type", "RuntimeDefault", "sysctls", "name",
                     "net.ipv4.ip_unprivileged_port_start", "value", "0");
}

/* Naming the node outright would pass over the cluster's scheduler, which then could give the same room to another's
 * pod, and would bind no claim that waits for its first consumer. */
static json_t *placement(const struct draft *draft)
{
    const struct kube_settings *kube = draft->site->kube;
    const struct booking *booking = draft->launch->booking;
    json_t *tolerations = json_array();
    for (const struct kube_toleration *t = kube->tolerations; t < kube->tolerations + kube->n_tolerations; t++)
        json_array_append_new(tolerations,
                              json_pack("{ss* ss ss* ss*}", "key", t->key, "operator", t->value ? "Equal" : "Exists",
                                        "value", t->value, "effect", t->effect));
    json_t *only_there = json_pack("{s[{s[{ss ss s[s]}]}]}", "nodeSelectorTerms", "matchFields", "key", "metadata.name",
                                   "operator", "In", "values", booking->node);
    return json_pack("{s{s{so}} so so ss* ss*}", "affinity", "nodeAffinity",
                     "requiredDuringSchedulingIgnoredDuringExecution", only_there, "nodeSelector",
                     objects_pairs(kube->node_selector), "tolerations", tolerations, "priorityClassName",
                     kube->priority_class, "runtimeClassName", booking->size.gpus > 0 ? kube->gpu_runtime_class : NULL);
}

static json_t *names(const struct draft *draft)
{
    const struct booking *booking = draft->launch->booking;
    const char *prefix = job_host_prefix(draft->arena, booking->job_id);
    json_t *spec = json_pack("{ss}", "hostname", job_host_name(draft->arena, booking->job_id, booking->learner.number));
    if (booking->n_learners > 1)
        json_object_update_new(
            spec, json_pack("{ss s{s[o]}}", "subdomain", prefix, "dnsConfig", "searches",
                            json_sprintf("%s.%s.svc.%s", prefix, draft->site->namespace, draft->site->kube->domain)));
    return spec;
}

static json_t *specification(const struct draft *draft)
{
    const struct kube_settings *kube = draft->site->kube;
    json_t *secrets = json_array();
    for (const char *const *name = kube->pull_secrets; *name; name++)
        json_array_append_new(secrets, json_pack("{ss}", "name", *name));
    json_t *spec = json_pack("{so sO so so ss si ss* sb sb}", "containers", containers(draft), "volumes",
                             draft->volumes, "securityContext", security(draft), "imagePullSecrets", secrets,
                             "restartPolicy", "Never", "terminationGracePeriodSeconds",
                             draft->launch->job->spec.grace_seconds + POD_STORING_SECONDS, "serviceAccountName",
                             kube->service_account, "automountServiceAccountToken", false, "enableServiceLinks", false);
    json_object_update_new(spec, placement(draft));
    json_object_update_new(spec, names(draft));
    return spec;
}

static json_t *annotations(const struct draft *draft)
{
    const struct manifest *spec = &draft->launch->job->spec;
    const int number = draft->launch->booking->learner.number;
    const struct size memory = member_of(spec, number).memory;
    const int64_t user = draft->site->kube->user;
    const char *passwd = "", *group = "";
    if (user != POD_USER) {
        passwd = arena_printf(draft->arena, "learner:x:%" PRId64 ":%" PRId64 "::" POD_HOME ":/bin/bash\n", user, user);
        group = arena_printf(draft->arena, "learner:x:%" PRId64 ":\n", user);
    }
    json_t *all = objects_pairs(draft->site->kube->annotations);
    json_object_update_new(all, json_pack("{so so so ss* ss}", ANNOTATION_PASSWD, json_sprintf("%s" POD_PASSWD, passwd),
                                          ANNOTATION_GROUP, json_sprintf("%s" POD_GROUP, group), ANNOTATION_MEMORY,
                                          json_sprintf("%g%s", memory.value, size_unit_names[memory.unit]),
                                          ANNOTATION_MEMBER,
                                          member_count(spec) > 1 ? member_name(draft->arena, spec, number) : NULL,
                                          "kubectl.kubernetes.io/default-container", POD_LEARNER));
    return all;
}

static const char *image_of(const struct kube_settings *kube, const struct launch *launch)
{
    return launch->image ?: (launch->booking->size.gpus > 0 ? kube->gpu_learner_image : NULL) ?: kube->learner_image;
}

struct err *objects_pod(const struct site *site, const struct launch *launch, const char *owner_uid, json_t **pod)
{
    AUTO(arena) scratch = arena_new();
    json_auto_t *volumes = json_array();
    json_auto_t *runner_mounts = json_array();
    json_auto_t *learner_mounts = json_array();
    struct draft draft = { scratch,
                           site,
                           launch,
                           objects_pod_name(scratch, launch->booking),
                           image_of(site->kube, launch),
                           volumes,
                           runner_mounts,
                           learner_mounts,
                           false };
    add_own_volumes(&draft);
    add_runners_volumes(&draft);
    TRY(add_operators_volumes(&draft));
    json_t *metadata =
        objects_metadata(site, launch, draft.name, (struct owner){ "ConfigMap", site->kube->owner, owner_uid });
    json_object_set_new(metadata, "annotations", annotations(&draft));
    *pod = memory_check(json_pack("{ss ss so so}", "apiVersion", "v1", "kind", "Pod", "metadata", metadata, "spec",
                                  specification(&draft)));
    return NULL;
}
