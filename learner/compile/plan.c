/* Greedy by size: the largest slot goes first, and each takes the lowest gap among the placed slots that it meets. */
#include "compile/plan.h"

#include <stdlib.h>
#include <string.h>

#include "graph/tensor.h"

enum sharing { SHARING_ANY, SHARING_BY_SIZE };

static int larger_first(const void *left, const void *right)
{
    const struct slot *a = *(struct slot *const *)left, *b = *(struct slot *const *)right;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return (a > b) - (a < b);
}

static size_t end_of(const struct slot *slot)
{
    return slot->offset + round_up((int64_t)slot->bytes, TENSOR_ALIGNMENT);
}

static bool may_share(const struct slot *a, const struct slot *b, enum sharing sharing)
{
    return (a->last_use < b->first_use || b->last_use < a->first_use) &&
           (sharing == SHARING_ANY || a->bytes == b->bytes);
}

/* `placed` is in the order of offsets. */
static void find_gap(struct slot *slot, struct slot *const *placed, size_t count, enum sharing sharing)
{
    slot->offset = 0;
    for (size_t i = 0; i < count && placed[i]->offset < end_of(slot); i++)
        if (!may_share(slot, placed[i], sharing))
            slot->offset = MAX(slot->offset, end_of(placed[i]));
}

static size_t place_all(struct slot *slots, size_t count, enum sharing sharing)
{
    AUTO(arena) scratch = arena_new();
    struct slot **order = ARENA_NEW(scratch, struct slot *, count);
    for (size_t i = 0; i < count; i++)
        order[i] = &slots[i];
    qsort(order, count, sizeof *order, larger_first);

    size_t peak = 0;
    for (size_t placed = 0; placed < count; placed++) { /* an insertion sort of `order` by offset */
        struct slot *slot = order[placed];
        find_gap(slot, order, placed, sharing);
        peak = MAX(peak, end_of(slot));
        size_t at = placed;
        for (; at > 0 && order[at - 1]->offset > slot->offset; at--)
            order[at] = order[at - 1];
        order[at] = slot;
    }
    return peak;
}

size_t plan_offsets(struct slot *slots, size_t count)
{
    return place_all(slots, count, SHARING_ANY);
}

size_t plan_offsets_for_threads(struct slot *slots, size_t count)
{
    const size_t tight = place_all(slots, count, SHARING_ANY), loose = place_all(slots, count, SHARING_BY_SIZE);
    return loose <= tight + tight / 8 ? loose : place_all(slots, count, SHARING_ANY);
}
