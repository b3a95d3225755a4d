/* No pass remembers where the last one kept room, so the aim has to be one that passing jobs cannot spoil. There are
 * two: the room that time limits free first, and the room that is freed first if jobs go in the order in which they
 * came. A job that starts later is last in both orders, unless it ends in time or leaves that room alone. So neither
 * aim ever recedes. */
#include "policy/hold.h"

#include <stdlib.h>

#include "job/packing.h"

enum { MISSES_PER_STRIDE = 16 };

struct aim {
    struct layout layout;
    struct room *rooms;         /* as they will be */
    int64_t started_ms, end_ms; /* the latest among those that have to go */
};

static int ending_first(const void *a, const void *b)
{
    const struct occupant *x = *(struct occupant *const *)a, *y = *(struct occupant *const *)b;
    return COMPARE(x->end_ms, y->end_ms);
}

static int oldest_first(const void *a, const void *b)
{
    const struct occupant *x = *(struct occupant *const *)a, *y = *(struct occupant *const *)b;
    return COMPARE(x->endless, y->endless) ?: COMPARE(x->started_ms, y->started_ms) ?: ending_first(a, b);
}

static void draw_timelines(struct pass *pass)
{
    struct timeline *by_end = &pass->by_end, *by_age = &pass->by_age;
    by_end->items = ARENA_NEW(pass->arena, struct occupant *, pass->n_occupants);
    by_age->items = ARENA_NEW(pass->arena, struct occupant *, pass->n_occupants);
    for (size_t i = 0; i < pass->n_occupants; i++) {
        struct occupant *occupant = pass->occupants[i];
        if (!occupant->leaving)
            by_age->items[by_age->count++] = occupant;
        if (!occupant->leaving && occupant->end_ms != NO_END)
            by_end->items[by_end->count++] = occupant;
    }
    qsort((void *)by_end->items, by_end->count, sizeof *by_end->items, ending_first);
    qsort((void *)by_age->items, by_age->count, sizeof *by_age->items, oldest_first);
}

/* Changes a node's room, and with it how many learners of each group are `unplaced`. */
static void set_room(const struct shape *shape, struct room *rooms, size_t node, struct room room, int64_t *unplaced)
{
    for (size_t g = 0; g < shape->n_groups; g++) {
        const struct group *group = &shape->groups[g];
        unplaced[g] += room_capacity(rooms[node], group->each, shape->suits[node], group->count) -
                       room_capacity(room, group->each, shape->suits[node], group->count);
    }
    rooms[node] = room;
}

static bool each_group_fits(const struct shape *shape, const int64_t *unplaced)
{
    for (size_t g = 0; g < shape->n_groups; g++)
        if (unplaced[g] > 0)
            return false;
    return true;
}

/* Lets occupants go, one after another, until the job fits on nodes where no room is kept yet. Groups that fit one by
 * one may long fail to fit together, and then it is tried less and less often. */
static bool take_aim(struct pass *pass, struct arena *scratch, const struct shape *shape, struct timeline timeline,
                     struct aim *aim)
{
    *aim = (struct aim){ .rooms = ARENA_NEW(scratch, struct room, pass->n_nodes), .end_ms = pass->now_ms };
    int64_t *unplaced = ARENA_NEW(scratch, int64_t, shape->n_groups);
    for (size_t g = 0; g < shape->n_groups; g++)
        unplaced[g] = shape->groups[g].count;
    for (size_t n = 0; n < pass->n_nodes; n++)
        if (!pass_keeps_room_on(pass, n))
            set_room(shape, aim->rooms, n, pass->soon[n], unplaced);
    for (size_t i = 0, next_try = 0, misses = 0;; i++) {
        if (each_group_fits(shape, unplaced) && (i >= next_try || i == timeline.count)) {
            if (fit_in(pass, shape, aim->rooms, NULL))
                return fit_in(pass, shape, aim->rooms, &aim->layout);
            next_try = i + 1 + misses++ / MISSES_PER_STRIDE;
        }
        if (i == timeline.count)
            return false;
        aim->started_ms = MAX(aim->started_ms, timeline.items[i]->started_ms);
        aim->end_ms = MAX(aim->end_ms, timeline.items[i]->end_ms);
        for (const struct stay *stay = timeline.items[i]->stays; stay; stay = stay->next_of_occupant)
            if (!pass_keeps_room_on(pass, stay->node))
                set_room(shape, aim->rooms, stay->node, room_plus(aim->rooms[stay->node], stay->room), unplaced);
    }
}

/* Leaves no more to spare than `room` has beside the part, except to jobs that end by `until_ms`. */
static void keep(struct pass *pass, const struct shape *shape, struct part part, struct room room, int64_t until_ms)
{
    size_t n = part.node;
    if (!pass_keeps_room_on(pass, n))
        pass->kept[n] = part.needs;
    struct room kept = room_carve(part.needs, room.cards & shape->suits[n], ~pass->free[n].cards);
    pass->spare[n] = room_least(pass->spare[n], room_minus(room, kept));
    pass->lent_until_ms[n] = MIN(pass->lent_until_ms[n], until_ms);
}

/* The least room that a node has whenever the part fits on it, whichever jobs end first. */
static struct room surest_room(const struct pass *pass, const struct shape *shape, struct part part)
{
    struct room room = pass->soon[part.node];
    for (const struct stay *stay = pass->stays[part.node]; stay; stay = stay->next_on_node)
        if (!stay->occupant->leaving &&
            !room_fits(room_minus(pass->whole[part.node], stay->room), part.needs, shape->suits[part.node]))
            room = room_plus(room, stay->room);
    return room;
}

/* Whether a job with no time limit is among those that `aim` counts on to go from its own nodes. */
static bool awaits_the_unlimited(const struct pass *pass, const struct aim *aim)
{
    for (size_t p = 0; p < aim->layout.n_parts; p++)
        for (const struct stay *stay = pass->stays[aim->layout.parts[p].node]; stay; stay = stay->next_on_node)
            if (!stay->occupant->leaving && stay->occupant->end_ms == NO_END &&
                stay->occupant->started_ms <= aim->started_ms)
                return true;
    return false;
}

/* Any aim may be at a job that never ends. So an overdue head keeps all that it could use, on every node. */
static void keep_everywhere(struct pass *pass, const struct shape *shape, int64_t until_ms)
{
    for (size_t n = 0; n < pass->n_nodes; n++) {
        struct part part = { .node = n };
        for (const struct group *group = shape->groups; group < shape->groups + shape->n_groups; group++)
            resources_add(&part.needs, group->each,
                          (int)room_capacity(pass->whole[n], group->each, shape->suits[n], group->count));
        if (part.needs.millicpus > 0)
            keep(pass, shape, part, pass->soon[n], until_ms);
    }
}

static struct outlook look_at(const struct pass *pass, const struct shape *shape, const struct layout *layout)
{
    struct outlook outlook = { .lacks_only_cards = shape->total.gpus > 0 };
    for (size_t p = 0; p < layout->n_parts; p++) {
        struct part part = layout->parts[p];
        const struct room left = pass->spare[part.node];
        resources_add(&outlook.left, room_supply(left, shape->suits[part.node]), 1);
        resources_add(&outlook.whole, room_supply(pass->whole[part.node], shape->suits[part.node]), 1);
        part.needs.gpus = 0;
        outlook.lacks_only_cards &= room_fits(left, part.needs, 0);
        outlook.shared |= pass_keeps_room_on(pass, part.node);
    }
    return outlook;
}

/* For a job that needs nodes that earlier ones wait for, and so will hardly start before the head. Its room comes on
 * top of theirs only where they could all run at once: a long queue for GPUs does not keep every CPU idle. */
static struct outlook queue_behind(struct pass *pass, const struct shape *shape)
{
    struct layout layout = { 0 };
    fit_in(pass, shape, pass->whole, &layout);
    const struct outlook outlook = look_at(pass, shape, &layout);
    for (size_t p = 0; p < layout.n_parts; p++) {
        const struct part part = layout.parts[p];
        struct resources together = pass->kept[part.node];
        resources_add(&together, part.needs, 1);
        bool alongside = room_fits(pass->whole[part.node], together, UINT64_MAX);
        keep(pass, shape, part, alongside ? pass->spare[part.node] : surest_room(pass, shape, part),
             pass->head_start_ms);
        if (alongside)
            pass->kept[part.node] = together;
    }
    return outlook;
}

static struct outlook keep_aims(struct pass *pass, const struct shape *shape)
{
    AUTO(arena) scratch = arena_new();
    struct aim by_end, by_age;
    bool dated = take_aim(pass, scratch, shape, pass->by_end, &by_end);
    bool aged = take_aim(pass, scratch, shape, pass->by_age, &by_age);
    if (!dated && !aged)
        return queue_behind(pass, shape);
    struct outlook outlook = look_at(pass, shape, dated ? &by_end.layout : &by_age.layout);
    if (aged && (!dated || awaits_the_unlimited(pass, &by_age)))
        for (const struct part *part = by_age.layout.parts; part < by_age.layout.parts + by_age.layout.n_parts; part++)
            keep(pass, shape, *part, surest_room(pass, shape, *part), 0);
    if (!dated)
        return outlook;
    for (const struct part *part = by_end.layout.parts; part < by_end.layout.parts + by_end.layout.n_parts; part++)
        keep(pass, shape, *part, by_end.rooms[part->node], by_end.end_ms);
    outlook.start_ms = by_end.end_ms;
    return outlook;
}

struct outlook hold_room(struct pass *pass, const struct entry *entry)
{
    bool is_head = pass->n_holders++ == 0;
    if (is_head)
        draw_timelines(pass);
    const struct outlook outlook = keep_aims(pass, entry->shape);
    if (is_head)
        pass->head_start_ms = outlook.start_ms;
    if (is_head && entry->overdue)
        keep_everywhere(pass, entry->shape, outlook.start_ms);
    return outlook;
}
