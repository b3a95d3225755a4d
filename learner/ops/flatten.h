/* Makes each sample one row, in PyTorch's order: an image has its channels first.
 *
 *   transpose  (x) -> y, with each sample seen as a matrix of `rows` x `columns`; its own gradient, with those swapped
 */
#pragma once

#include "ops/catalog.h"

struct transpose_attributes {
    int64_t rows, columns; /* of x */
};

extern const struct layer_type layer_flatten;
