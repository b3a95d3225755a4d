/* Trains until the model's limits or a request to stop, with the tests, checkpoints and log that go with it. */
#pragma once

#include <signal.h>

#include "loop/keeper.h"

struct outcome {
    struct progress progress; /* with the final model among those that may be the best */
    struct score test;        /* of the final model */
    bool stopped;             /* by request, before its limits */
    bool stopped_early;       /* for want of gains */
};

/* Goes on with the keeper's run. Unless that is complete it takes at least one step, and none more once *stop is set.
 * Ends with a checkpoint and a test. */
MUST_USE struct err *loop_run(struct keeper *keeper, struct journal *journal, const volatile sig_atomic_t *stop,
                              struct outcome *outcome);
