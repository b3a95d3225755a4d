/*   multiply  (a, b) -> a b, element by element; its own gradient */
#pragma once

#include "graph/graph.h"

struct value *multiply_apply(struct graph *graph, const char *name, struct value *a, struct value *b);
