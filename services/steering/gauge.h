/* A sweep's metric among the curves of one trial. */
#pragma once

#include "curves/curves.h"

struct gauge {
    const struct curve *curve; /* NULL if it has not reported the metric. Of several learners', the first. */
    bool ambiguous;            /* groups of different labels have it */
    const char *names;         /* for people: of those, if it is ambiguous, and else of all that it has reported */
};

/* Passes over the curves that have nothing beyond the job's first `stale` records. */
MUST_USE struct err *gauge_find(struct db *db, struct arena *arena, const char *job_id, const char *metric,
                                int64_t stale, struct gauge *gauge);
/* These two need a curve, and give NaN for a value that is not finite. */
/* The point that was reported last. Its step is 0 if it has none. */
MUST_USE struct err *gauge_latest(struct db *db, const struct gauge *gauge, struct point *point);
/* The first value from this step on, if it has come so far. */
MUST_USE struct err *gauge_at(struct db *db, const struct gauge *gauge, int64_t step, bool *reached, double *value);
