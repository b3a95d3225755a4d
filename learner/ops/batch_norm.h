/* Normalises each channel, the last axis, over the batch. `samples` is the i32 count of the samples that are real; the
 * others only pad, take no part in the statistics, and get no gradient. `statistics` is (2, channels): the means, and
 * then 1 / sqrt(variance + epsilon).
 *
 *   batch_norm           (x, weight, bias, samples)           -> y, statistics, and updates running_mean, running_var
 *   batch_norm_gradient  (dy, x, weight, statistics, samples) -> dx, dweight, dbias
 *   batch_norm_frozen    (x, weight, bias, running_mean, running_var) -> y, where it does not train
 *
 * As in PyTorch, running_var follows the unbiased variance. */
#pragma once

#include "ops/catalog.h"

struct batch_norm_attributes {
    float momentum, epsilon;
};

struct batch_norm_vectors {
    struct value *weight, *bias, *mean, *variance;
};

/* It is frozen if `samples` is NULL. Then a gradient passes through it to x, but its own vectors get none. */
struct value *batch_norm_apply(struct graph *graph, const char *name, struct value *x,
                               struct batch_norm_vectors vectors, struct batch_norm_attributes norm,
                               struct value *samples);

extern const struct layer_type layer_batch_norm;
