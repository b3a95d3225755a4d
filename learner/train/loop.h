/* Trains until the model's limits or a request to stop, and logs how it goes. */
#pragma once

#include <signal.h>
#include <stdio.h>

#include "train/trainer.h"

struct outcome {
    int64_t samples;
    double seconds;     /* spent on training steps, without loading and testing */
    struct tally train; /* the steps of the last line of progress */
    struct tally test;  /* of the final model */
    bool stopped;       /* by request, before its limits */
};

/* Takes at least one step, and none more once *stop is set. Ends with a test. */
MUST_USE struct err *loop_run(struct trainer *trainer, const volatile sig_atomic_t *stop, FILE *log,
                              struct outcome *outcome);

static inline double tally_loss(const struct tally *tally)
{
    return tally->loss / (double)tally->samples;
}

static inline double tally_accuracy(const struct tally *tally)
{
    return (double)tally->correct / (double)tally->samples;
}
