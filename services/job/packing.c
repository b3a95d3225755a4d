#include "job/packing.h"

#include <stdlib.h>
#include <string.h>

bool resources_fit(struct resources needs, struct resources room)
{
    return needs.millicpus <= room.millicpus && needs.memory_bytes <= room.memory_bytes && needs.gpus <= room.gpus;
}

int resources_compare(struct resources a, struct resources b)
{
    int64_t lead = (a.gpus - b.gpus) ?: (a.millicpus - b.millicpus) ?: (a.memory_bytes - b.memory_bytes);
    return (lead > 0) - (lead < 0);
}

void resources_add(struct resources *sum, struct resources more, int times)
{
    sum->millicpus += times * more.millicpus;
    sum->memory_bytes += times * more.memory_bytes;
    sum->gpus += times * more.gpus;
}

struct resources resources_sum(const struct resources *items, size_t count)
{
    struct resources sum = { 0 };
    for (size_t i = 0; i < count; i++)
        resources_add(&sum, items[i], 1);
    return sum;
}

const char *resources_describe(struct arena *arena, struct resources resources)
{
    return arena_printf(arena, "%g CPUs and %ldMB of memory", (double)MAX(resources.millicpus, 0) / 1000,
                        (long)(MAX(resources.memory_bytes, 0) / MIB));
}

static int larger_first(const void *a, const void *b)
{
    const struct resources *x = *(const struct resources *const *)a, *y = *(const struct resources *const *)b;
    return resources_compare(*y, *x) ?: (x > y) - (x < y);
}

size_t *packing_find(struct arena *arena, const struct resources *needs, size_t count, const struct resources *rooms,
                     size_t n_rooms)
{
    const struct resources **order = ARENA_NEW(arena, const struct resources *, count);
    struct resources *left = memcpy(ARENA_NEW(arena, struct resources, n_rooms), rooms, n_rooms * sizeof *rooms);
    size_t *where = ARENA_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = &needs[i];
    qsort((void *)order, count, sizeof(const struct resources *), larger_first);
    for (size_t i = 0; i < count; i++) {
        size_t room = 0;
        while (room < n_rooms && !resources_fit(*order[i], left[room]))
            room++;
        if (room == n_rooms)
            return NULL;
        resources_add(&left[room], *order[i], -1);
        where[order[i] - needs] = room;
    }
    return where;
}

static int64_t default_part(int64_t size, int64_t taken)
{
    return taken == 0 ? size : MAX(size - taken - size / 10, size / 4);
}

struct resources packing_default_room(const struct node *node)
{
    return (struct resources){ default_part(node->size.millicpus, node->taken.millicpus),
                               default_part(node->size.memory_bytes, node->taken.memory_bytes), 0 };
}
