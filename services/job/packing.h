/* Fitting a job's learners into what some nodes have. Pure. */
#pragma once

#include "job/booking.h"

bool resources_fit(struct resources needs, struct resources room);
/* As strcmp does: by GPUs, then CPUs, then memory. */
int resources_compare(struct resources a, struct resources b);
/* Adds `times` of `more`, which may be a negative number of times. */
void resources_add(struct resources *sum, struct resources more, int times);
struct resources resources_sum(const struct resources *items, size_t count);
/* "2 CPUs and 512MB of memory" */
const char *resources_describe(struct arena *arena, struct resources resources);

/* The CPUs and memory of a node that a job may be given when it does not say what it needs. Other workloads are left
 * theirs and a little more, but cannot make it less than a quarter. */
struct resources packing_default_room(const struct node *node);

/* The index of a room for each of `needs`, or NULL if no way was found. The largest go first, each into the first room
 * that can take it, which keeps a job on few nodes. With several rooms that may miss a way which exists. */
size_t *packing_find(struct arena *arena, const struct resources *needs, size_t count, const struct resources *rooms,
                     size_t n_rooms);
