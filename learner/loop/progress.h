/* What a run has come to, beside the values on the device. A checkpoint holds all of it. */
#pragma once

#include "train/trainer.h"

struct progress {
    double seconds;     /* spent on the steps, without loading, testing and saving */
    struct score train; /* of the last line of steps */
    struct standing standing;
    struct draft *best; /* the weights at standing.best_step, which wait on the disk and not in memory */
};

/* Whether it has reached its limit, or stopped early. */
static inline bool progress_is_complete(const struct progress *progress, const struct trainer *trainer)
{
    return (trainer->steps > 0 && trainer->steps == trainer->span.last_step) ||
           judging_gives_up(&trainer->model->judging, &progress->standing);
}
