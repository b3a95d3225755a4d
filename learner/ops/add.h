/*   add  (a, b) -> a + b, for two floats of one shape
 *
 * It also sums the gradients of a value that has several readers. */
#pragma once

#include "ops/catalog.h"

struct value *add_build(struct graph *graph, const char *name, struct value *a, struct value *b);

extern const struct layer_type layer_add;
