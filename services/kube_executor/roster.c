#include "kube_executor/roster.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

enum { SHUN_SECONDS = 60 };

struct roster {
    struct cluster *cluster;
    struct arena *arena;   /* of the latest call */
    struct enrolled *pods; /* in the order of their learners */
    size_t count;
    double called, called_before;
    json_t *started; /* the node of each pod that this process has started in full, by the pod's name */
    json_t *ailing;  /* for the latest call, every node: the seconds for which it has not been ready, or 0 */
    json_t *shunned; /* {"until", "why"}, by the node's name */
};

struct roster *roster_new(struct cluster *cluster)
{
    struct roster *roster = memory_new(sizeof *roster);
    *roster = (struct roster){ cluster, arena_new(), .started = json_object(), .ailing = json_object(),
                               .shunned = json_object() };
    return roster;
}

void roster_free(struct roster *roster)
{
    arena_free(roster->arena);
    json_decref(roster->started);
    json_decref(roster->ailing);
    json_decref(roster->shunned);
    free(roster);
}

static void note_node(void *context, const struct kube_record *record)
{
    struct roster *roster = context;
    const bool ready = ((const struct node_digest *)record->digest)->ready;
    json_object_set_new(roster->ailing, record->name,
                        json_real(ready ? 0 : fmax(roster->called - record->since, 1e-3)));
}

static void enrol(void *context, const struct kube_record *record)
{
    struct roster *roster = context;
    struct enrolled *enrolled = ARENA_PUSH(roster->arena, roster->pods, roster->count);
    enrolled->pod = *(const struct pod_digest *)record->digest;
    enrolled->key = arena_strdup(roster->arena, record->name);
    enrolled->name = strchr(enrolled->key, '/') ? strchr(enrolled->key, '/') + 1 : enrolled->key;
    enrolled->circumstances =
        (struct circumstances){ record->gone, .seconds = fmax(roster->called - record->since, 0) };
}

static int by_learner(const void *a, const void *b)
{
    return job_compare_learners(a, b);
}
_Static_assert(offsetof(struct enrolled, pod.learner) == 0, "by_learner takes either");

static void look(struct roster *roster)
{
    arena_free(roster->arena);
    roster->arena = arena_new();
    roster->pods = NULL;
    roster->count = 0;
    roster->called_before = roster->called;
    roster->called = clock_seconds();
    kube_mirror_visit(roster->cluster->pods, enrol, roster);
    if (roster->count == 0)
        return;
    qsort(roster->pods, roster->count, sizeof *roster->pods, by_learner);
    json_object_clear(roster->ailing);
    kube_mirror_visit(roster->cluster->nodes, note_node, roster);
}

static const char *node_of(const struct roster *roster, const struct enrolled *enrolled)
{
    return *enrolled->pod.node ? enrolled->pod.node : json_member_text(roster->started, enrolled->name);
}

/* From mirrors that may be out of date nothing is concluded by the passing of time. */
static struct verdict judge(struct roster *roster, struct arena *arena, struct enrolled *enrolled, bool stale)
{
    struct circumstances *now = &enrolled->circumstances;
    const bool fresh = now->seconds <= roster->called - roster->called_before;
    if (stale) {
        now->seconds = 0;
    } else if (*enrolled->pod.node) {
        now->node_gone = !json_object_get(roster->ailing, enrolled->pod.node);
        now->node_seconds = json_member_number(roster->ailing, enrolled->pod.node);
    }
    struct verdict verdict = verdict_on_pod(arena, roster->cluster->site.kube, &enrolled->pod, *now);
    struct instance *instance = &verdict.instance;
    instance->unfinished = instance->awaited && !json_object_get(roster->started, enrolled->name);
    if (fresh && *enrolled->pod.image_id)
        instance->image_id = arena_strdup(arena, enrolled->pod.image_id);
    if (verdict.blames_node && node_of(roster, enrolled))
        json_object_set_new(roster->shunned, node_of(roster, enrolled),
                            json_pack("{sf ss}", "until", roster->called + SHUN_SECONDS, "why", instance->end.reason));
    return verdict;
}

/* Gives when the next one ends. */
static double end_shunning(struct roster *roster)
{
    double next = INFINITY;
    const char *node;
    const json_t *shunning;
    void *rest;
    json_object_foreach_safe(roster->shunned, rest, node, shunning)
    {
        if (json_member_number(shunning, "until") <= roster->called)
            json_object_del(roster->shunned, node);
        else
            next = fmin(next, json_member_number(shunning, "until"));
    }
    return next;
}

struct instance *roster_call(struct roster *roster, struct arena *arena, size_t *count, double *due)
{
    const bool stale = cluster_is_stale(roster->cluster);
    look(roster);
    struct instance *instances = ARENA_NEW(arena, struct instance, roster->count);
    double next = end_shunning(roster);
    for (size_t i = 0; i < roster->count; i++) {
        const struct verdict verdict = judge(roster, arena, &roster->pods[i], stale);
        instances[i] = verdict.instance;
        next = fmin(next, roster->called + verdict.seconds);
    }
    *count = roster->count;
    *due = isinf(next) ? 0 : next;
    return instances;
}

const struct enrolled *roster_find(const struct roster *roster, struct learner_id learner)
{
    return roster->count ? bsearch(&learner, roster->pods, roster->count, sizeof *roster->pods, by_learner) : NULL;
}

void roster_mark_nodes(const struct roster *roster, struct census *census)
{
    const char *name;
    const json_t *shunning;
    json_object_foreach (roster->shunned, name, shunning) {
        struct node *node = nodes_find(census, name);
        if (node && !node->unfit)
            node->unfit =
                arena_printf(census->arena, "the node %s is left alone for a minute, since it failed a job (%s)", name,
                             json_member_text(shunning, "why"));
    }
    for (const struct enrolled *enrolled = roster->pods; enrolled < roster->pods + roster->count; enrolled++)
        if (!enrolled->circumstances.gone && node_of(roster, enrolled))
            nodes_count_pod(census, node_of(roster, enrolled));
}

void roster_note_start(struct roster *roster, const char *name, const char *node)
{
    json_object_set_new(roster->started, name, json_string(node));
}

void roster_forget(struct roster *roster, const struct enrolled *enrolled)
{
    json_object_del(roster->started, enrolled->name);
    kube_mirror_forget(roster->cluster->pods, enrolled->key);
}
