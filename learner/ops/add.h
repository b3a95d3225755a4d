/*   add  (a, b) -> a + b, for two floats of one shape. It also sums the gradients of a value that has several readers.
 */
#pragma once

#include "graph/graph.h"

struct value *add_build(struct graph *graph, const char *name, struct value *a, struct value *b);
