/*   relu           (x)     -> y, which is 0 where x is negative; NaN passes through
 *   relu_gradient  (dy, y) -> dx, which is dy where y is positive
 *
 * The gradient reads y and not x, so that x need never be stored. */
#pragma once

#include "ops/catalog.h"

extern const struct op op_relu;
extern const struct layer_type layer_relu;
