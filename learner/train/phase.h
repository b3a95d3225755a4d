/* A model applied to one set of samples, to train on them or to test: the whole way from the feed to the tally. */
#pragma once

#include "dataset/dataset.h"
#include "feed/feed.h"
#include "model/model.h"
#include "ops/tally.h"

enum phase_kind { PHASE_TRAIN, PHASE_TEST };

struct phase {
    struct graph *graph;
    struct program *program;
    struct feed *feed;
    struct shape *layer_outputs; /* of one sample */
    struct value *step, *learning_rate, *tally;
};

/* Builds the graph in `arena`, and compiles it. If memory is `tight`, the samples stream unless the model file forbids
 * it. Borrows `samples`. phase_release() is due even if this fails. */
MUST_USE struct err *phase_compile(struct arena *arena, struct session *session, const struct model *model,
                                   const struct samples *samples, enum phase_kind kind, bool tight,
                                   struct phase *phase);
/* Stops the feed, and leaves the phase zeroed, as it may have been already. */
void phase_release(struct phase *phase);
/* Applies the layers to a batch of the feed, which need have no labels. `step` is NULL unless the graph trains. */
MUST_USE struct err *phase_build_layers(const struct model *model, struct graph *graph, const struct feed *feed,
                                        struct value *step, struct value **scores, struct shape *layer_outputs);

/* These need the session's memory to be reserved, and then feed_start(). `batch` counts from 0, and `step` from 1. */
MUST_USE struct err *phase_run(const struct phase *phase, int64_t batch, int64_t step);
/* What the runs since the last call came to. Waits for the device. */
MUST_USE struct err *phase_take_tally(const struct phase *phase, struct tally *tally);
