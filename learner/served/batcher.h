/* The questions that wait for a model. Each batch is made of what waits at that moment, so none is ever held back for
 * company. They share it equally, and one that is not finished goes to the back: a large one delays a small one by no
 * more than a batch. */
#pragma once

#include "served/served.h"

struct batcher {
    const struct served *served;
    int64_t questions_max, steps_max; /* that may wait */
    /* Called for each question once it has its answer or its `err`, and has left the queue. */
    void (*done)(struct question *question);

    int64_t questions, steps; /* that wait */
    int64_t batches_run, steps_run;
    double seconds_run;

    /* The rest is private. */
    TAILQ_HEAD(, question) queue;
    struct question **places; /* whose each sample of the batch is */
};

/* The first four members are set. The batcher lives in `arena`. */
void batcher_start(struct arena *arena, struct batcher *batcher);
/* ERR_UNAVAILABLE if too much waits already for a question of so many steps. */
MUST_USE struct err *batcher_check_room(const struct batcher *batcher, int64_t steps);
/* Borrows a question that has been accepted, if there is room. */
MUST_USE struct err *batcher_add(struct batcher *batcher, struct question *question);
/* Forgets one that waits. */
void batcher_remove(struct batcher *batcher, struct question *question);
/* Runs one batch, if anything waits. */
void batcher_run(struct batcher *batcher);
