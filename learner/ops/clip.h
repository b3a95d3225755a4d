/* Clipping by the length of all gradients together, as PyTorch's clip_grad_norm_ does it.
 *
 *   squares  (gradient) -> sums, of which it sets element `place` to the sum of the gradient's squares
 *   clip     (sums)     -> the factor, at most 1, by which the optimizer scales every gradient */
#pragma once

#include "graph/graph.h"

#define CLIP_EPSILON 1e-6f

struct squares_attributes {
    int64_t place;
};

struct clip_attributes {
    float norm;
};

/* Gives the factor that holds the gradients of the graph's parameters to a length of `norm`. */
struct value *clip_build(struct graph *graph, double norm);
