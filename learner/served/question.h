/* What one request asks of the model, and how far the model has got with it. */
#pragma once

#include <sys/queue.h>

#include "served/payload.h"
#include "trained/writer.h"

enum { QUESTION_INPUTS_MAX = 4096 }; /* and columns */

struct question {
    struct arena *arena;
    struct payload *inputs;
    size_t n_inputs;
    const char **columns; /* the names along the last axis of a lone input, if it has them */
    size_t n_columns;
    struct writing writing; /* all but the prompt */
    bool allow_unknown;     /* categories */

    /* From served_accept(). */
    int64_t samples;
    int64_t steps; /* places in a batch that it needs: one for each sample, or for each character to be written */
    int64_t bytes; /* about how much memory its answer will take, the reply included */
    void *state;   /* the manner's */

    /* The answer: one of these three. */
    float *outputs;     /* for each sample, as the model gives them */
    struct item *texts; /* for each sample */
    struct err *err;    /* which whoever is told of it takes over */

    /* The batcher's. */
    int64_t asked, answered; /* steps */
    TAILQ_ENTRY(question) link;
};

/* With no inputs, and the settings that `predict` has by default. */
struct question question_new(struct arena *arena);
MUST_USE struct err *question_add_input(struct question *question, const char *name, struct payload **input);
/* An input of nested lists, which it spoils. */
MUST_USE struct err *question_add_nested(struct question *question, const char *name, struct item *item);
/* An input of one string, which it borrows. */
MUST_USE struct err *question_add_string(struct question *question, enum item_kind kind, const char *bytes,
                                         size_t count);
/* Their names, and NULL. */
extern const char *const question_settings[];
/* The value may be text. Any other name is ignored, since gateways and clients add their own. */
MUST_USE struct err *question_set(struct question *question, const char *name, const struct item *value);
/* All the members of `map`, which may be NULL. */
MUST_USE struct err *question_set_all(struct question *question, const struct item *map);
