/* Text that a model of text makes up, a character at a time. */
#pragma once

#include <stdio.h>

#include "trained/predictor.h"

struct writing {
    const char *prompt; /* may be empty */
    int64_t length;     /* in characters, after the prompt */
    double temperature;
    uint64_t seed;
};

/* Prints the prompt and what follows it. ERR_INVALID if the model is not of text, or lacks a character of the prompt.
 */
MUST_USE struct err *writer_continue(struct predictor *predictor, const struct writing *writing, FILE *out);
