/* A model applied to one set of data, to train on it or to test: the whole way from rows of the data to the tally. */
#pragma once

#include "compile/session.h"
#include "model/model.h"
#include "ops/tally.h"

enum phase_kind { PHASE_TRAIN, PHASE_TEST };

struct phase {
    struct graph *graph;
    struct program *program;
    int64_t samples, batch_size, classes;
    struct shape *layer_outputs; /* of one sample */
    struct value *tables[2];     /* by enum dataset_table */
    struct value *rows, *real_samples, *step, *learning_rate, *tally;
};

/* Builds the graph in `arena`, and compiles it. */
MUST_USE struct err *phase_compile(struct arena *arena, struct session *session, const struct model *model,
                                   const struct dataset *dataset, enum phase_kind kind, struct phase *phase);

/* The rest need the session's memory to be reserved. */
MUST_USE struct err *phase_load(struct phase *phase, struct dataset *dataset);
/* `rows` has batch_size entries, of which those that only pad are -1. `step` counts from 1. */
MUST_USE struct err *phase_run(const struct phase *phase, const int32_t *rows, int64_t step);
/* What the runs since the last call came to. Waits for the device. */
MUST_USE struct err *phase_take_tally(const struct phase *phase, struct tally *tally);
