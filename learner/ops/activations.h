/* The smooth activations. Each gradient reads whichever of x and y gives the slope more cheaply.
 *
 *   gelu     (x) -> y = x P(N < x), with the exact normal distribution    gelu_gradient     (dy, x) -> dx
 *   sigmoid  (x) -> y                                                     sigmoid_gradient  (dy, y) -> dx
 *   tanh     (x) -> y                                                     tanh_gradient     (dy, y) -> dx */
#pragma once

#include "ops/catalog.h"

extern const struct layer_type layer_gelu, layer_sigmoid, layer_tanh;
