/* Text that a model of text makes up, a character at a time. */
#pragma once

#include <stdio.h>

#include "trained/predictor.h"

enum { WRITING_LENGTH = 500, WRITING_TEMPERATURE_MAX = 100 };

struct writing {
    const char *prompt; /* may be empty */
    int64_t length;     /* in characters, after the prompt */
    double temperature;
    uint64_t seed;
};

/* A text under way. Several can share a predictor's batch. */
struct writer {
    const struct predictor *predictor;
    int32_t *window;
    int64_t count, room; /* of the window */
    int64_t written;
    double temperature;
    uint64_t key;
};

/* The writer lives in `arena`. ERR_INVALID if the model is not of text, or lacks a character of the prompt. */
MUST_USE struct err *writer_start(struct arena *arena, const struct predictor *predictor, const struct writing *writing,
                                  struct writer *writer);
/* Makes the text so far the predictor's sample `index`. */
void writer_ask(const struct writer *writer, int64_t index);
/* Takes that sample's outputs, and gives the next character, which lives as long as the predictor. */
const char *writer_draw(struct writer *writer, const float *outputs);

/* All of that: prints the prompt and what follows it. */
MUST_USE struct err *writer_continue(struct predictor *predictor, const struct writing *writing, FILE *out);
