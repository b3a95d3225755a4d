/* The largest value of each channel in square windows that do not overlap. Rows and columns left over are dropped.
 *
 *   max_pool           (x)           -> y, winners
 *   max_pool_gradient  (dy, winners) -> dx
 *
 * A winner is the i32 place of the first largest value in its window, counted row by row. */
#pragma once

#include "ops/catalog.h"

enum { MAX_POOL_SIZE_MAX = 32 };

struct max_pool_attributes {
    int64_t size;
};

/* What such windows make of `x`. ERR_INVALID, naming the type of `layer`, if they do not fit. */
MUST_USE struct err *pooled_shape(const char *layer, const struct value *x, int64_t size, struct shape *shape);

extern const struct op op_max_pool;
extern const struct layer_type layer_max_pool;
