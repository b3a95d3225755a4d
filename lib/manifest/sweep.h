/* A manifest's `sweep`: many trials of its job, each with other values of some variables. See docs/sweeps.md. */
#pragma once

#include "manifest/space.h"

enum {
    SWEEP_TRIALS_MAX = 5000,
    SWEEP_PARALLEL_MAX = 250,
    SWEEP_DIMENSIONS_MAX = 32,
    SWEEP_CHOICES_MAX = 1000, /* of a dimension, and of its points */
    SWEEP_RUNGS_MAX = 40,     /* which the widest span does not pass at the least factor */
};

enum sweep_method { SWEEP_RANDOM, SWEEP_GRID, SWEEP_ASHA };
extern const char *const sweep_method_names[]; /* up to a NULL, as is the next */
enum sweep_goal { SWEEP_MAXIMIZE, SWEEP_MINIMIZE };
extern const char *const sweep_goal_names[];

/* The budgets at which ASHA compares its trials. */
struct rungs {
    const char *variable; /* that tells the command its budget. If NULL, budgets are steps of the metric. */
    int64_t min, max;
    int factor;
};

struct sweep {
    enum sweep_method method;
    const char *metric; /* KEY, or LABEL/KEY */
    enum sweep_goal goal;
    int trials, parallel;
    int max_failures; /* of one kind, in a row */
    int64_t seed;
    struct space space;
    struct rungs rungs; /* all 0 unless the method is ASHA */
};

/* How many there are: `min`, times `factor` for as long as that stays a whole factor below `max`, and then `max`. */
int rungs_count(const struct rungs *rungs);
/* `rung` is from 0. */
int64_t rungs_budget(const struct rungs *rungs, int rung);

/* Whether `metric` names this key of the group that has this label. */
bool sweep_metric_is(const char *metric, const char *label, const char *key);
