/* Moves elements between a tensor that lies in order, and places in another that are a fixed step apart along each
 * axis. That is every transposition, slice and broadcast, and in reverse every padding and sum over axes.
 *
 *   spread   (x) -> y, whose element (i, j, ...) is x[first + i * axes[0].step + j * axes[1].step + ...]
 *   collect  (y) -> x, whose every element is the sum of those that `spread` would take from it
 *
 * Each is the other's gradient. The first axis is the samples', and its step is either 0 or the size of one in x. No
 * step is negative, and each step that is not 0 is longer than all the shorter ones can reach. */
#pragma once

#include "graph/graph.h"

enum { STRIDED_RANK_MAX = 17 };

struct strided_attributes {
    int64_t first;
    int rank;
    struct strided_axis {
        int64_t count, step;
    } axes[STRIDED_RANK_MAX];
};

struct value *spread_apply(struct graph *graph, const char *name, struct value *x,
                           const struct strided_attributes *places, struct shape shape);
struct value *collect_apply(struct graph *graph, const char *name, struct value *y,
                            const struct strided_attributes *places, struct shape shape);
