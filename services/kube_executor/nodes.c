#include "kube_executor/nodes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "job/packing.h"

enum { CARDS_MAX = 64 }; /* of a node: as many as the policy books */

static bool tolerates(const struct kube_settings *kube, const json_t *taint)
{
    for (const struct kube_toleration *t = kube->tolerations; t < kube->tolerations + kube->n_tolerations; t++)
        if ((!t->key || text_equal(t->key, json_member_text(taint, "key"))) &&
            (!t->value || text_equal(t->value, json_member_text(taint, "value") ?: "")) &&
            (!t->effect || text_equal(t->effect, json_member_text(taint, "effect"))))
            return true;
    return false;
}

/* The cluster itself sets these, on a node that is not well or is coming or going. */
static bool is_passing(const char *taint)
{
    return text_starts_with(taint, "node.kubernetes.io/") || text_starts_with(taint, "node.cloudprovider.") ||
           text_equal(taint, "ToBeDeletedByClusterAutoscaler");
}

/* The key of the first that keeps our pods off, or NULL. */
static const char *find_taint(const struct kube_settings *kube, const json_t *node, bool passing)
{
    const json_t *taint;
    size_t i;
    json_array_foreach (kube_get(node, "spec.taints"), i, taint) {
        const char *key = json_member_text(taint, "key") ?: "";
        if (is_passing(key) == passing && !text_equal(json_member_text(taint, "effect"), "PreferNoSchedule") &&
            !tolerates(kube, taint))
            return key;
    }
    return NULL;
}

static const char *why_foreign(struct arena *arena, const struct kube_settings *kube, const json_t *node)
{
    const json_t *labels = kube_get(node, "metadata.labels");
    const char *taint = find_taint(kube, node, false);
    for (size_t i = 0; i < kube->node_selector.count; i++) {
        const struct kube_pair wanted = kube->node_selector.items[i];
        if (!text_equal(json_member_text(labels, wanted.key), wanted.value))
            return arena_printf(arena, "lacks the label %s=%s of `node_selector`", wanted.key, wanted.value);
    }
    if (!text_equal(json_member_text(labels, "kubernetes.io/os") ?: "linux", "linux"))
        return "does not run Linux";
    return taint ? arena_printf(arena, "has the taint %s, which is not among the `tolerations`", taint) : NULL;
}

static const char *why_unfit(struct arena *arena, const struct kube_settings *kube, const json_t *node, bool ready)
{
    const char *taint = find_taint(kube, node, true);
    if (!ready)
        return "is not ready";
    if (json_is_true(kube_get(node, "spec.unschedulable")))
        return "is cordoned";
    return taint ? arena_printf(arena, "has the taint %s", taint) : NULL;
}

/* By NVIDIA's feature discovery, or else by the cloud. */
static const char *card_name(const json_t *labels)
{
    return json_member_text(labels, "nvidia.com/gpu.product")
               ?: json_member_text(labels, "cloud.google.com/gke-accelerator")
               ?: json_member_text(labels, "k8s.amazonaws.com/accelerator") ?: "NVIDIA GPU";
}

void nodes_digest_node(const void *site, const json_t *node, struct buf *digest)
{
    AUTO(arena) scratch = arena_new();
    const struct kube_settings *kube = ((const struct site *)site)->kube;
    const json_t *has = kube_get(node, "status.allocatable"), *labels = kube_get(node, "metadata.labels");
    const char *foreign = why_foreign(scratch, kube, node);
    struct node_digest *d = ARENA_NEW(scratch, struct node_digest, 1);
    d->size = (struct resources){ kube_quantity(json_member_text(has, "cpu"), 1000),
                                  kube_quantity(json_member_text(has, "memory"), 1),
                                  kube_quantity(json_member_text(has, RESOURCE_GPU), 1) };
    d->pods = kube_quantity(json_member_text(has, "pods"), 1);
    d->card_bytes = kube_quantity(json_member_text(labels, "nvidia.com/gpu.memory"), (int)MIB);
    d->ready = text_equal(kube_text(kube_find(node, "status.conditions", "type", "Ready"), "status"), "True");
    d->foreign = foreign;
    snprintf(d->card_name, sizeof d->card_name, "%s", card_name(labels));
    snprintf(d->closed, sizeof d->closed, "%s", foreign ?: why_unfit(scratch, kube, node, d->ready) ?: "");
    buf_append(digest, d, sizeof *d);
}

void nodes_digest_lodger(const void *context, const json_t *pod, struct buf *digest)
{
    const struct site *site = context;
    const char *node = kube_text(pod, "spec.nodeName"), *phase = kube_text(pod, "status.phase");
    bool ours = text_equal(kube_text(pod, "metadata.namespace"), site->namespace) &&
                text_equal(json_member_text(kube_get(pod, "metadata.labels"), LABEL_INSTALLATION), site->installation);
    if (ours || text_empty(node) || text_equal(phase, "Succeeded") || text_equal(phase, "Failed"))
        return;
    const struct lodger_digest lodger = {
        .requests = { kube_pod_request(pod, "cpu", 1000), kube_pod_request(pod, "memory", 1),
                      kube_pod_request(pod, RESOURCE_GPU, 1) },
        .permanent = kube_find(pod, "metadata.ownerReferences", "kind", "DaemonSet") ||
                     kube_find(pod, "metadata.ownerReferences", "kind", "Node"),
    };
    buf_append(digest, &lodger, offsetof(struct lodger_digest, node));
    buf_append(digest, node, strlen(node) + 1);
}

/* Kubernetes hands out cards by count, and says nothing of which. So ours are only names for the policy to book. */
static struct cards make_up_cards(struct arena *arena, const char *node, const struct node_digest *digest)
{
    struct cards cards = { .count = MIN(digest->size.gpus, CARDS_MAX) };
    const char *name = arena_strdup(arena, digest->card_name);
    cards.items = ARENA_NEW(arena, struct card, cards.count);
    for (int i = 0; i < (int)cards.count; i++)
        cards.items[i] = (struct card){ arena_printf(arena, "%s/%d", node, i), name, i, digest->card_bytes };
    return cards;
}

void nodes_count_node(void *context, const struct kube_record *record)
{
    struct census *census = context;
    struct arena *arena = census->arena;
    const struct node_digest *digest = record->digest;
    const char *closed = *digest->closed ? arena_printf(arena, "the node %s %s", record->name, digest->closed) : NULL;
    if (digest->foreign) {
        census->why_foreign = census->why_foreign ?: closed;
        census->n_foreign++;
        return;
    }
    size_t n_slots = census->count;
    *ARENA_PUSH(arena, census->pod_slots, n_slots) = digest->pods;
    struct node *node = ARENA_PUSH(arena, census->nodes, census->count);
    *node = (struct node){ .name = arena_strdup(arena, record->name),
                           .size = digest->size,
                           .cards = make_up_cards(arena, record->name, digest),
                           .unfit = closed };
    node->size.gpus = (int64_t)node->cards.count;
}

static int by_name(const void *name, const void *node)
{
    return strcmp(name, ((const struct node *)node)->name);
}

struct node *nodes_find(const struct census *census, const char *name)
{
    return census->count ? bsearch(name, census->nodes, census->count, sizeof *census->nodes, by_name) : NULL;
}

void nodes_count_pod(struct census *census, const char *name)
{
    struct node *node = nodes_find(census, name);
    if (node && --census->pod_slots[node - census->nodes] <= 0 && !node->unfit)
        node->unfit = arena_printf(census->arena, "the node %s has as many pods as it may", name);
}

void nodes_count_lodger(void *census, const struct kube_record *record)
{
    const struct lodger_digest *lodger = record->digest;
    struct node *node = nodes_find(census, lodger->node);
    if (!node)
        return;
    nodes_count_pod(census, lodger->node);
    struct resources passing = lodger->requests;
    if (lodger->permanent) {
        node->size.millicpus = MAX(node->size.millicpus - passing.millicpus, 0);
        node->size.memory_bytes = MAX(node->size.memory_bytes - passing.memory_bytes, 0);
        passing.millicpus = passing.memory_bytes = 0;
    }
    resources_add(&node->taken, passing, 1);
}
