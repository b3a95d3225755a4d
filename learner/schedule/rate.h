/* How the learning rate moves during a run. It is a pure function of the step, so a checkpoint need not hold it. */
#pragma once

#include "ops/catalog.h"

/* The length of a run. */
struct span {
    int64_t steps_per_epoch;
    int64_t last_step; /* 0 if it has no end */
};

struct rate_plan {
    double peak;
    int64_t warmup_steps;
    const struct form *form; /* one of rate_forms */
    const double *settings;
};

/* What a model file can name as its `schedule`. It ends with NULL. */
extern const struct form *const rate_forms[];
extern const struct form *const rate_constant;

/* `step` counts from 1. */
double rate_at(const struct rate_plan *plan, const struct span *span, int64_t step);
/* Whether the plan decays towards the end of the run, wherever that is. With no end, it stays at its peak. */
bool rate_follows_end(const struct rate_plan *plan);
