#include "policy/preempt.h"

struct search {
    struct pass *pass;
    const struct entry *entry;
    struct room *freed;        /* pass->soon, and what the victims have */
    struct room *left;         /* that, less the learners that have been found a place */
    struct occupant **victims; /* which are `marked` */
    size_t n_victims;
    bool ousts_endless;
};

/* What it costs to stop some jobs. */
struct price {
    int learners, priority; /* in all, and the highest */
    int64_t started_ms;     /* the earliest */
};

static bool is_cheaper(struct price a, struct price b)
{
    if (a.learners != b.learners)
        return a.learners < b.learners;
    return a.priority != b.priority ? a.priority < b.priority : a.started_ms > b.started_ms;
}

static struct price price_of(const struct occupant *occupant)
{
    return (struct price){ occupant->learners, occupant->priority, occupant->started_ms };
}

/* A job that started overdue is spared, or it could lose its turn for ever. */
static bool may_be_stopped(const struct search *search, const struct occupant *occupant)
{
    struct pass *pass = search->pass;
    const struct running_job *job = occupant->job;
    if (!job || occupant->leaving || occupant->marked)
        return false;
    if (occupant->endless && search->ousts_endless)
        return true;
    if (occupant->priority >= search->entry->priority || job->preemptions >= pass->rules.preemptions_max ||
        job->started_ms - job->terms.queued_ms >= pass->rules.patience_ms)
        return false;
    int64_t safe_until_ms = job->started_ms + job->preemptions * pass->rules.respite_ms;
    pass_wake_at(pass, safe_until_ms);
    return job->preemptions == 0 || safe_until_ms <= pass->now_ms;
}

static double part_covered(int64_t needed, int64_t present, int64_t more)
{
    return needed > present ? (double)MIN(more, needed - present) / (double)(needed - present) : 0;
}

/* The stay on the node that makes up most of what `room` lacks, and the cheapest of equals; or NULL. */
static const struct stay *most_helpful(const struct search *search, size_t node, struct room room,
                                       struct resources needs)
{
    uint64_t suits = search->entry->shape->suits[node];
    const struct resources present = room_supply(room, suits);
    const struct stay *best = NULL;
    double most = 0;
    for (const struct stay *stay = search->pass->stays[node]; stay; stay = stay->next_on_node) {
        if (!may_be_stopped(search, stay->occupant))
            continue;
        const struct resources more = room_supply(stay->room, suits);
        double help = part_covered(needs.millicpus, present.millicpus, more.millicpus) +
                      part_covered(needs.memory_bytes, present.memory_bytes, more.memory_bytes) +
                      part_covered(needs.gpus, present.gpus, more.gpus);
        if (help > most || (best && help == most && is_cheaper(price_of(stay->occupant), price_of(best->occupant)))) {
            best = stay;
            most = help;
        }
    }
    return best;
}

static void vacate(struct room *rooms, const struct occupant *occupant)
{
    for (const struct stay *stay = occupant->stays; stay; stay = stay->next_of_occupant)
        rooms[stay->node] = room_plus(rooms[stay->node], stay->room);
}

/* Adds victims until one more learner would fit on the node, and gives whether it would. It changes no room. */
static bool mark_victims(struct search *search, size_t node, struct resources needs, struct price *price)
{
    *price = (struct price){ 0, -POLICY_PRIORITY_MAX, INT64_MAX };
    for (struct room room = search->left[node]; !room_fits(room, needs, search->entry->shape->suits[node]);) {
        const struct stay *stay = most_helpful(search, node, room, needs);
        if (!stay)
            return false;
        struct occupant *victim = search->victims[search->n_victims++] = stay->occupant;
        victim->marked = true;
        room = room_plus(room, stay->room);
        *price = (struct price){ price->learners + victim->learners, MAX(price->priority, victim->priority),
                                 MIN(price->started_ms, victim->started_ms) };
    }
    return true;
}

static void unmark_victims(struct search *search, size_t keep)
{
    while (search->n_victims > keep)
        search->victims[--search->n_victims]->marked = false;
}

/* n_nodes if there is none. */
static size_t cheapest_node(struct search *search, struct resources needs)
{
    const struct pass *pass = search->pass;
    const uint64_t *suits = search->entry->shape->suits;
    for (size_t n = 0; n < pass->n_nodes; n++)
        if (room_fits(search->left[n], needs, suits[n]))
            return n;
    size_t best = pass->n_nodes, before = search->n_victims;
    struct price price, lowest = { 0 };
    for (size_t n = 0; n < pass->n_nodes; n++) {
        if (room_fits(pass->whole[n], needs, suits[n]) && mark_victims(search, n, needs, &price) &&
            (best == pass->n_nodes || is_cheaper(price, lowest))) {
            best = n;
            lowest = price;
        }
        unmark_victims(search, before);
    }
    return best;
}

static bool make_room_for_learner(struct search *search, struct resources needs)
{
    size_t node = cheapest_node(search, needs), before = search->n_victims;
    struct price price;
    if (node == search->pass->n_nodes || !mark_victims(search, node, needs, &price))
        return false;
    for (size_t v = before; v < search->n_victims; v++) {
        vacate(search->freed, search->victims[v]);
        vacate(search->left, search->victims[v]);
    }
    struct room *room = &search->left[node];
    *room = room_minus(*room, room_carve(needs, room->cards & search->entry->shape->suits[node], 0));
    return true;
}

static bool make_room(struct search *search)
{
    const struct shape *shape = search->entry->shape;
    for (size_t g = 0; g < shape->n_groups; g++)
        for (int64_t i = 0; i < shape->groups[g].count; i++)
            if (!make_room_for_learner(search, shape->groups[g].each))
                return false;
    return fit_in(search->pass, shape, search->freed, NULL);
}

/* A later victim may free enough without an earlier one. */
static bool can_be_spared(struct search *search, const struct occupant *victim)
{
    for (const struct stay *stay = victim->stays; stay; stay = stay->next_of_occupant)
        search->freed[stay->node] = room_minus(search->freed[stay->node], stay->room);
    if (fit_in(search->pass, search->entry->shape, search->freed, NULL))
        return true;
    vacate(search->freed, victim);
    return false;
}

void preempt_for(struct pass *pass, const struct entry *entry)
{
    AUTO(arena) scratch = arena_new();
    struct search search = { .pass = pass,
                             .entry = entry,
                             .ousts_endless = preempt_outranks_endless(entry) && decide_is_shut_out(pass, entry->shape),
                             .freed = pass_copy_rooms(pass, scratch, pass->soon),
                             .victims = ARENA_NEW(scratch, struct occupant *, pass->n_occupants) };
    for (size_t i = 0; i < pass->n_occupants; i++)
        if (pass->occupants[i]->lingering && !pass->occupants[i]->leaving)
            vacate(search.freed, pass->occupants[i]);
    search.left = pass_copy_rooms(pass, scratch, search.freed);
    if (make_room(&search))
        for (size_t v = 0; v < search.n_victims; v++)
            if (!can_be_spared(&search, search.victims[v]))
                pass_stop(pass, search.victims[v],
                          (struct policy_stop){ .cause = POLICY_PREEMPT, .for_job = entry->job });
    unmark_victims(&search, 0);
}
