/* The scaled sum of each channel in windows that do not overlap. Rows and columns left over are dropped. Global pooling
 * has one window, and sees a sequence as an image of one column.
 *
 *   avg_pool           (x)  -> y
 *   avg_pool_gradient  (dy) -> dx */
#pragma once

#include "ops/catalog.h"

struct avg_pool_attributes {
    int64_t height, width, channels; /* of x */
    int64_t window_height, window_width;
    float scale;
};

struct value *global_pool_apply(struct graph *graph, const char *name, struct value *x, float scale);

extern const struct layer_type layer_avg_pool, layer_global_pool;
