/* The bulk of most requests is pixels: JSON's lists of whole numbers below 256. They are read sixteen characters at a
 * time, with no branch for the length of a number to mislead. */
#pragma once

#include "graph/tensor.h"

/* Reads the nested lists that start at `text`, which has at least two characters before it and a NUL somewhere after.
 * Gives the place after them; or NULL if they are ragged, hold anything else, are spaced in an unusual way, or might
 * not fit in `room` bytes. */
const char *grid_scan(const char *text, struct shape *shape, uint8_t *to, size_t room);
