/* Greedy by size: the largest slot goes first, and each takes the lowest gap among the placed slots that it meets. */
#include "compile/plan.h"

#include <stdlib.h>
#include <string.h>

#include "graph/tensor.h"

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

/* `placed` is in the order of offsets. */
static void find_gap(struct slot *slot, struct slot *const *placed, size_t count)
{
    slot->offset = 0;
    for (size_t i = 0; i < count && placed[i]->offset < end_of(slot); i++)
        if (placed[i]->first_use <= slot->last_use && slot->first_use <= placed[i]->last_use)
            slot->offset = MAX(slot->offset, end_of(placed[i]));
}

size_t plan_offsets(struct slot *slots, size_t count)
{
    AUTO(arena) scratch = arena_new();
    struct slot **order = ARENA_NEW(scratch, struct slot *, count);
    for (size_t i = 0; i < count; i++)
        order[i] = &slots[i];
    qsort(order, count, sizeof *order, larger_first);

    size_t peak = 0;
    for (size_t placed = 0; placed < count; placed++) { /* an insertion sort of `order` by offset */
        struct slot *slot = order[placed];
        find_gap(slot, order, placed);
        peak = MAX(peak, end_of(slot));
        size_t at = placed;
        for (; at > 0 && order[at - 1]->offset > slot->offset; at--)
            order[at] = order[at - 1];
        order[at] = slot;
    }
    return peak;
}
