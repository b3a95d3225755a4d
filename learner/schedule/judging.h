/* When a model is tested, which test was its best, and when to give up. Nothing here reads a clock, so a run that is
 * killed and resumed decides as an unbroken one does. */
#pragma once

#include "schedule/rate.h"

enum metric { METRIC_LOSS, METRIC_ACCURACY };
extern const char *const metric_names[];

struct judging {
    int64_t test_every; /* in steps; 0 for after each epoch */
    enum metric best_by;
    int64_t patience; /* tests in a row with no gain that end the run; 0 for no limit */
    double min_delta; /* what counts as a gain */
};

/* How a model did, on average. */
struct score {
    double loss;
    double accuracy; /* NaN where the labels are not classes */
};

/* What the tests so far came to. `{ 0 }` is before the first. */
struct standing {
    int64_t best_step;
    struct score best;
    struct score mark; /* of the last gain, which many small steps may add up to beat */
    int64_t tests_without_gain;
};

enum { JUDGING_EARLY_EPOCHS = 20 };

/* `test_steps` is the number of batches in a test. */
bool judging_test_is_due(const struct judging *judging, const struct span *span, int64_t test_steps, int64_t step);
/* Enters a test in `standing`, and gives whether it is the best so far. A tie goes to the earlier. */
bool judging_enter(const struct judging *judging, struct standing *standing, int64_t step, struct score score);
bool judging_gives_up(const struct judging *judging, const struct standing *standing);
