/* What a sweep does next, given how its trials stand. Pure: no clock, I/O or globals.
 *
 * ASHA is that of Li et al., "A System for Massively Parallel Hyperparameter Tuning". A trial trains up to a rung's
 * budget, and is taken to the next as soon as it is among the best 1 / factor of all that have come so far. */
#pragma once

#include "manifest/sweep.h"

enum trial_state {
    TRIAL_RUNNING,  /* its job has not been seen to end */
    TRIAL_STOPPING, /* likewise, but ASHA has halted it */
    TRIAL_DUE,      /* its job has ended, and is to be queued again at the same rung */
    TRIAL_STOPPED,  /* by ASHA, which may yet take it further if its rungs have a variable */
    TRIAL_COMPLETED,
    TRIAL_FAILED,
    TRIAL_HALTED, /* by its owner, alone or with its sweep */
    TRIAL_DELETED,
    TRIAL_STATE_COUNT,
};
extern const char *const trial_state_names[TRIAL_STATE_COUNT + 1]; /* as the database has them */

struct trial {
    int number; /* from 1 */
    enum trial_state state;
    int rung;        /* that it trains towards, or has stopped at */
    double *results; /* the metric at each rung that it has come to, with room for all; NaN where it failed */
    int n_results;
};

/* In the order of their numbers, with room for all that the sweep may make. */
struct trials {
    struct trial *items;
    int count;
};

static inline bool trial_is_live(const struct trial *trial)
{
    return trial->state == TRIAL_RUNNING || trial->state == TRIAL_STOPPING;
}

int trials_live(struct trials trials);

struct search_move {
    enum { SEARCH_WAIT, SEARCH_START, SEARCH_REQUEUE, SEARCH_PROMOTE, SEARCH_END } kind;
    struct trial *trial; /* to queue again, or to take to its next rung */
};

struct search_move search_next(const struct sweep *sweep, struct trials trials);
/* For rungs with no variable: whether a running trial is to be halted for the last of its results. */
bool search_stops(const struct sweep *sweep, struct trials trials, const struct trial *trial);

/* The failures since the last trial that did not fail, or failed in another way. */
struct streak {
    const char *failure; /* or NULL */
    int count;
};

/* Until some trial has `worked`, words that hold a digit may differ, since ids, times and settings do. After that they
 * count: runs that diverge at different steps are no sign of a broken sweep. */
struct streak streak_after(struct streak streak, const char *failure, bool worked);
