/* Starts a model from the weights of another, which need not be quite alike. */
#pragma once

#include <stdio.h>

#include "formats/weights.h"

/* Sets each value that the file has under its name and with its shape, and logs what is left over on either side.
 * ERR_INVALID, with the cure, if the file is unfit or has no such value. */
MUST_USE struct err *borrow_weights(const struct weights *weights, const char *path, FILE *log);
