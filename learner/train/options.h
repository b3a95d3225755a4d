/* The command line of `ffdl-learner train`. */
#pragma once

#include <stdio.h>

#include "model/model.h"

struct options {
    bool help; /* and then nothing else is set */
    const char *model_path, *data, *out;
    const char *device, *simd;
    int64_t threads; /* 0 for as many as the process may use */
    /* These replace what the model file says, unless they are negative. */
    double learning_rate;
    int64_t batch_size, train_steps, epochs, hidden_units, seed;
};

/* `argv` holds what follows the verb. */
MUST_USE struct err *options_parse(struct arena *arena, int argc, char *const *argv, struct options *options);
void options_print_help(FILE *to);
/* Reads the model file, and applies the flags to it. */
MUST_USE struct err *options_load_model(struct arena *arena, const struct options *options, struct model *model);
