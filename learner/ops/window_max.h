/* Max pooling whose windows may overlap, and hang over the image's edges. Each has at least one cell inside.
 *
 *   window_max           (x)           -> y, winners
 *   window_max_gradient  (dy, winners) -> dx
 *
 * A winner is the i32 place, among the pixels of its image, of the first largest value in its window. */
#pragma once

#include "graph/graph.h"

/* Down, and then across. The padding is that before the first row and column. */
struct window_attributes {
    int64_t size[2], stride[2], padding[2];
};

struct value *window_max_apply(struct graph *graph, const char *name, struct value *x, struct window_attributes window,
                               int64_t height, int64_t width);
