/* The passes that work on a graph alone, in the order in which they are applied. */
#pragma once

#include "ops/catalog.h"

/* Rewrites a graph that has no gradients yet into one that gives the same results with less work. */
void simplify_graph(struct graph *graph);

/* Appends the backward pass, and sets the `gradient` of each value that learns and on which the one float `loss`
 * depends. */
void gradients_derive(struct graph *graph, struct value *loss);

/* Appends clipping, if it is asked for, and an update of each parameter that has a gradient. */
void gradients_apply(struct graph *graph, const struct optimizer_type *optimizer, const struct update *update);
