/* A fully connected layer. The weight has the shape of what one output reads, and then an axis of units, so an image
 * needs no flattening; in a sequence, an output reads only its own position. With x seen as (rows, inputs) and w as
 * (inputs, units):
 *
 *   dense                  (x, w, b) -> y = x w + b; b may be left out
 *   dense_input_gradient   (dy, w)   -> dx = dy w'
 *   dense_weight_gradient  (dy, x)   -> dw = x' dy
 *   dense_bias_gradient    (dy)      -> db, the sum of dy's rows */
#pragma once

#include "ops/catalog.h"

enum { DENSE_UNITS_MAX = 1 << 20 };
enum dense_setting { DENSE_UNITS };

struct dense_sizes {
    int64_t rows, inputs, units;
};

/* From y or dy, and w or dw. */
static inline struct dense_sizes dense_sizes(const struct tensor *y, const struct tensor *w)
{
    int64_t units = shape_last(&w->shape);
    return (struct dense_sizes){ tensor_count(y) / units, tensor_count(w) / units, units };
}

/* The last axis of `shape`, which is y's, is the units. */
struct value *dense_apply(struct graph *graph, const char *name, struct value *x, struct value *w, struct value *b,
                          struct shape shape);
/* With the parameters NAME.weight and NAME.bias. */
struct value *dense_build(struct graph *graph, const char *name, struct value *x, int64_t units);

extern const struct layer_type layer_dense;
