/* Normalises each row over the last axis. `statistics` is (rows, 2): a row's mean, and 1 / sqrt(variance + epsilon).
 *
 *   layer_norm                  (x, weight, bias)           -> y, statistics
 *   layer_norm_input_gradient   (dy, x, statistics, weight) -> dx
 *   layer_norm_weight_gradient  (dy, x, statistics)         -> dweight, dbias */
#pragma once

#include "ops/catalog.h"

struct layer_norm_attributes {
    float epsilon;
};

struct value *layer_norm_apply(struct graph *graph, const char *name, struct value *x, struct value *weight,
                               struct value *bias, float epsilon);

extern const struct layer_type layer_layer_norm;
