#include "policy/words.h"

#include "job/packing.h"

const char *words_count(struct arena *arena, int64_t count, const char *noun)
{
    return arena_printf(arena, "%ld %s%s", (long)count, noun, count == 1 ? "" : "s");
}

const char *words_cpus(struct arena *arena, int64_t millicpus)
{
    return arena_printf(arena, "%.10g CPU%s", (double)MAX(millicpus, 0) / 1000, millicpus == 1000 ? "" : "s");
}

const char *words_memory(struct arena *arena, int64_t bytes)
{
    return arena_printf(arena, "%ldMB of memory", (long)(MAX(bytes, 0) / MIB));
}

const char *words_cards(struct arena *arena, int64_t count, const char *type)
{
    const char *cards = words_count(arena, count, "GPU");
    return type ? arena_printf(arena, "%s of type %s", cards, type) : cards;
}

/* Cards are named only to a job that wants some. */
static const char *describe(struct arena *arena, struct resources resources, const struct entry *entry)
{
    const char *rest = resources_describe(arena, resources);
    if (entry->shape->total.gpus == 0)
        return rest;
    return arena_printf(arena, "%s, %s", words_cards(arena, resources.gpus, entry->job->gpu_type), rest);
}

const char *words_for_holder(struct arena *arena, const struct entry *entry, const struct outlook *outlook)
{
    const struct waiting_job *job = entry->job;
    const char *others = outlook->shared ? "earlier" : "running", *for_whom = "";
    if (job->n_learners > 1)
        for_whom = arena_printf(arena, " for its %zu learners, which start together", job->n_learners);
    if (!outlook->lacks_only_cards)
        return arena_printf(arena, "waiting for %s%s; %s jobs leave %s free",
                            describe(arena, entry->shape->total, entry), for_whom, others,
                            describe(arena, outlook->left, entry));
    return arena_printf(arena, "waiting for %s%s; %s jobs leave %ld of %ld free",
                        words_cards(arena, entry->shape->total.gpus, job->gpu_type), for_whom, others,
                        (long)outlook->left.gpus, (long)outlook->whole.gpus);
}

static bool could_take_one(const struct pass *pass, const struct shape *shape, size_t node)
{
    for (size_t g = 0; g < shape->n_groups; g++)
        if (room_fits(pass->built[node], shape->groups[g].each, shape->suits[node]))
            return true;
    return false;
}

const char *words_other_workloads(const struct pass *pass, const struct entry *entry)
{
    struct resources taken = { 0 }, size = { 0 };
    for (size_t n = 0; n < pass->n_nodes; n++) {
        const struct node *node = &pass->snapshot->nodes[n];
        if (!node->draining && !node->unfit && could_take_one(pass, entry->shape, n)) {
            resources_add(&taken, node->taken, 1);
            resources_add(&size, node->size, 1);
        }
    }
    if (resources_compare(taken, (struct resources){ 0 }) == 0)
        return NULL;
    return arena_printf(pass->arena, "the nodes that could take it have %s, of which other workloads hold %s",
                        describe(pass->arena, size, entry), describe(pass->arena, taken, entry));
}

const char *words_closed_nodes(const struct pass *pass, const struct shape *shape)
{
    int64_t draining = 0;
    const char *unfit = NULL;
    for (size_t n = 0; n < pass->n_nodes; n++) {
        const struct node *node = &pass->snapshot->nodes[n];
        bool useful = (node->draining || node->unfit) && could_take_one(pass, shape, n);
        draining += useful && node->draining;
        unfit = unfit ?: useful ? node->unfit : NULL;
    }
    if (draining == 0)
        return unfit;
    return arena_printf(pass->arena, "an admin is draining %s that could take it%s%s",
                        words_count(pass->arena, draining, "node"), unfit ? "; and " : "", unfit ?: "");
}

/* How many cards the job's learners could use between them, on as many nodes as it has learners that want some. */
static int64_t usable_cards(const struct pass *pass, const struct entry *entry)
{
    int64_t nodes_with[POLICY_NODE_CARDS_MAX + 1] = { 0 }, learners = 0, cards = 0;
    for (size_t n = 0; n < pass->n_nodes; n++)
        nodes_with[room_count_cards(entry->shape->suits[n])]++;
    for (size_t i = 0; i < entry->job->n_learners; i++)
        learners += entry->job->needs[i].gpus > 0;
    for (int count = POLICY_NODE_CARDS_MAX; count > 0; count--) {
        int64_t nodes = MIN(nodes_with[count], learners);
        cards += nodes * count;
        learners -= nodes;
    }
    return cards;
}

const char *words_out_of_reach(struct pass *pass, const struct entry *entry)
{
    struct arena *arena = pass->arena;
    const struct shape *shape = entry->shape;
    if (shape->reach == REACH_CLOSED_NODES) {
        const char *closed = words_closed_nodes(pass, shape), *crowded = words_other_workloads(pass, entry);
        if (closed && crowded)
            return arena_printf(arena, "waiting: %s; and %s", closed, crowded);
        return arena_printf(arena, "waiting: %s", closed ?: crowded ?: "nodes that it needs are closed");
    }
    if (shape->reach == REACH_LACKS_CARDS)
        return arena_printf(
            arena, "waiting for %s, but only %ld can be used now; the operator's `ffdl-server gpus` says why",
            words_cards(arena, shape->total.gpus, entry->job->gpu_type), (long)usable_cards(pass, entry));
    return arena_printf(arena, "it needs %s%s, which no machine here has now; ask for less",
                        describe(arena, shape->total, entry), entry->job->n_learners > 1 ? " in all" : "");
}
