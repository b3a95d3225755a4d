/* Joins along the last axis: the features, or an image's channels.
 *
 *   concatenate  (a, b) -> y
 *   slice        (x)    -> y, which is as many columns of x as it has, from `first` on; the gradient of a or of b */
#pragma once

#include "ops/catalog.h"

struct slice_attributes {
    int64_t first;
};

struct value *concatenate_apply(struct graph *graph, const char *name, struct value *a, struct value *b);

extern const struct layer_type layer_concatenate;
