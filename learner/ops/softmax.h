/* Over the last axis, of x times a positive scale.
 *
 *   softmax           (x)     -> y
 *   softmax_gradient  (dy, y) -> dx
 *   highest           (x)     -> the largest of each row, with no gradient: a shift that keeps exponents in range */
#pragma once

#include "graph/graph.h"

struct softmax_attributes {
    float scale;
};

struct value *softmax_apply(struct graph *graph, const char *name, struct value *x, float scale);
/* The last axis of the result has one element. */
struct value *highest_apply(struct graph *graph, const char *name, struct value *x);
