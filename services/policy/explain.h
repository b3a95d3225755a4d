/* Why a job waits, and what would start it. Pure, and apart from deciding, so that it costs only when it is asked for.
 * No text names another job or user. */
#pragma once

#include "policy/policy.h"

enum blocker_kind {
    BLOCKER_BACK_OFF,
    BLOCKER_QUOTA,
    BLOCKER_CPUS,
    BLOCKER_MEMORY,
    BLOCKER_GPUS,
    BLOCKER_FRAGMENTATION, /* there is enough of each, but not on the same nodes */
    BLOCKER_EARLIER_JOBS,
    BLOCKER_STOPPING_JOBS,
    BLOCKER_DRAINING,
    BLOCKER_TOO_LARGE,
    BLOCKER_OTHER_WORKLOADS,
    BLOCKER_CLUSTER,
    BLOCKER_DEPLOYMENTS,
    BLOCKER_KIND_COUNT,
};
extern const char *const blocker_kind_names[BLOCKER_KIND_COUNT]; /* "back_off" and so on */

struct blocker {
    enum blocker_kind kind;
    const char *message;
};

/* The smallest change to its manifest with which the job, in its place, would start now, or as soon as the jobs that it
 * would preempt have stopped. What is 0 stays as it is. */
struct suggestion {
    const char *text;      /* "cpus: 1.5", "a time_limit of 20m or less"; NULL if none was found */
    struct resources each; /* for each worker */
    size_t workers;
    int64_t time_limit_ms;
    bool any_gpu_type;
    bool raises_priority;
    int priority;
};

struct explanation {
    size_t place; /* from 1; 0, with no blockers, if the job is about to start */
    struct blocker *blockers;
    size_t n_blockers;
    struct suggestion suggestion;
    int64_t start_by_ms; /* as in its decision */
};

/* Trying a priority takes passes of its own, so one call tries it for no more jobs than this. */
enum { EXPLAIN_PRIORITY_SEARCHES_MAX = 8 };

/* One for each of the `count` different indexes into snapshot->waiting, in their order. */
struct explanation *policy_explain(const struct snapshot *snapshot, const size_t *jobs, size_t count,
                                   struct arena *arena);
