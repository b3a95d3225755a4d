/* The program's __shared__ variables. */
#pragma once

#include <stdbool.h>

/* Fills with NaN the variables that `kernel` was the last seen to write. With `survey` it first looks at all of them
 * for writes, which takes too long to do for every block. */
void emu_shared_poison(const void *kernel, bool survey);
