#include "scheduler/policy.h"

#include "base/text.h"

/* One walk along the queue. */
struct walk {
    struct arena *arena;
    const struct node *nodes;
    struct node *rooms; /* what is left of each node */
    size_t n_nodes;
    bool blocked; /* by a job that may not be overtaken */
    bool keeping; /* room for a job that may be */
};

/* What `node` has for `job`, to which only cards of its type count. */
static struct resources supply(const struct node *node, const struct waiting_job *job)
{
    return (struct resources){ node->size.millicpus, node->size.memory_bytes,
                               cards_count_of_type(node->cards, job->gpu_type) };
}

static bool fits_but_for_cards(const struct waiting_job *job, const struct node *node)
{
    return job->needs.millicpus <= node->size.millicpus && job->needs.memory_bytes <= node->size.memory_bytes;
}

static bool fits(const struct waiting_job *job, const struct node *node)
{
    return fits_but_for_cards(job, node) && job->needs.gpus <= supply(node, job).gpus;
}

static void shrink(struct node *room, struct resources by)
{
    room->size.millicpus -= by.millicpus;
    room->size.memory_bytes -= by.memory_bytes;
}

/* Takes what the job needs, and gives the cards among that: as many as there are, if that is too few. */
static struct cards take(struct arena *arena, struct node *room, const struct waiting_job *job)
{
    struct cards taken = { 0 };
    size_t left = 0;
    for (size_t i = 0; i < room->cards.count; i++) {
        struct card card = room->cards.items[i];
        if ((int64_t)taken.count < job->needs.gpus && card_is_of_type(&card, job->gpu_type))
            *ARENA_PUSH(arena, taken.items, taken.count) = card;
        else
            room->cards.items[left++] = card;
    }
    room->cards.count = left;
    shrink(room, job->needs);
    return taken;
}

static bool is_held(const struct snapshot *snapshot, const struct card *card)
{
    for (size_t h = 0; h < snapshot->n_holds; h++)
        if (text_equal(snapshot->holds[h].uuid, card->uuid))
            return true;
    return false;
}

static struct node free_room(const struct snapshot *snapshot, const struct node *node, struct arena *arena)
{
    struct node room = { .name = node->name, .size = node->size };
    for (size_t b = 0; b < snapshot->n_bookings; b++)
        if (text_equal(snapshot->bookings[b].node, node->name))
            shrink(&room, snapshot->bookings[b].size);
    for (size_t c = 0; c < node->cards.count; c++)
        if (!is_held(snapshot, &node->cards.items[c]))
            *ARENA_PUSH(arena, room.cards.items, room.cards.count) = node->cards.items[c];
    return room;
}

static const char *describe_cards(struct arena *arena, int64_t count, const char *type)
{
    return arena_printf(arena, "%ld GPU%s%s%s", (long)count, count == 1 ? "" : "s", type ? " of type " : "",
                        type ? type : "");
}

/* Cards are named only to a job that wants some. */
static const char *describe(struct arena *arena, struct resources resources, const struct waiting_job *job)
{
    const char *rest = arena_printf(arena, "%g CPUs and %ldMB of memory", (double)MAX(resources.millicpus, 0) / 1000,
                                    (long)(MAX(resources.memory_bytes, 0) / MIB));
    if (job->needs.gpus == 0)
        return rest;
    return arena_printf(arena, "%s, %s", describe_cards(arena, resources.gpus, job->gpu_type), rest);
}

/* Of the nodes that are large enough, the one that is nearest to having room; n_nodes if there is none. */
static size_t nearest_node(const struct walk *walk, const struct waiting_job *job)
{
    size_t nearest = walk->n_nodes;
    for (size_t n = 0; n < walk->n_nodes; n++)
        if (fits(job, &walk->nodes[n]) &&
            (nearest == walk->n_nodes || walk->rooms[n].size.millicpus > walk->rooms[nearest].size.millicpus))
            nearest = n;
    return nearest;
}

/* Has the job wait for node `n`, and gives the reason. */
static const char *wait_for(struct walk *walk, const struct waiting_job *job, size_t n)
{
    struct arena *arena = walk->arena;
    struct resources left = supply(&walk->rooms[n], job);
    const char *others = walk->keeping ? "earlier" : "running";
    if (walk->blocked)
        return "waiting behind earlier jobs";
    if (!fits_but_for_cards(job, &walk->rooms[n])) {
        walk->blocked = true;
        return arena_printf(arena, "waiting for %s; %s jobs leave %s free", describe(arena, job->needs, job), others,
                            describe(arena, left, job));
    }
    take(arena, &walk->rooms[n], job);
    walk->keeping = true;
    return arena_printf(arena, "waiting for %s; %s jobs leave %ld of %ld free",
                        describe_cards(arena, job->needs.gpus, job->gpu_type), others, (long)left.gpus,
                        (long)supply(&walk->nodes[n], job).gpus);
}

static struct decision decide_too_large(const struct walk *walk, const struct waiting_job *job)
{
    struct arena *arena = walk->arena;
    for (size_t n = 0; n < walk->n_nodes; n++)
        if (fits_but_for_cards(job, &walk->nodes[n]))
            return (struct decision){ DECIDE_SET_ASIDE,
                                      .reason = arena_printf(arena,
                                                             "waiting for %s, but only %ld can be used now; "
                                                             "the operator's `ffdl-server gpus` says why",
                                                             describe_cards(arena, job->needs.gpus, job->gpu_type),
                                                             (long)supply(&walk->nodes[n], job).gpus) };
    return (struct decision){ DECIDE_NEVER,
                              .reason = arena_printf(arena, "it needs %s, which no machine here has now; ask for less",
                                                     describe(arena, job->needs, job)) };
}

static struct decision decide(struct walk *walk, const struct waiting_job *job)
{
    for (size_t n = 0; n < walk->n_nodes && !walk->blocked; n++)
        if (fits(job, &walk->rooms[n]))
            return (struct decision){ DECIDE_START, &walk->nodes[n], take(walk->arena, &walk->rooms[n], job), NULL };
    size_t nearest = nearest_node(walk, job);
    if (nearest < walk->n_nodes)
        return (struct decision){ DECIDE_WAIT, .reason = wait_for(walk, job, nearest) };
    return decide_too_large(walk, job);
}

struct decision *policy_decide(const struct snapshot *snapshot, struct arena *arena)
{
    struct decision *decisions = ARENA_NEW(arena, struct decision, snapshot->n_waiting);
    struct walk walk = { .arena = arena,
                         .nodes = snapshot->nodes,
                         .rooms = ARENA_NEW(arena, struct node, snapshot->n_nodes),
                         .n_nodes = snapshot->n_nodes };
    for (size_t n = 0; n < snapshot->n_nodes; n++)
        walk.rooms[n] = free_room(snapshot, &snapshot->nodes[n], arena);
    for (size_t i = 0; i < snapshot->n_waiting; i++)
        decisions[i] = decide(&walk, &snapshot->waiting[i]);
    return decisions;
}
