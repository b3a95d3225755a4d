/* What scheduling is about: nodes, the jobs that wait for room on them, and the learners that have it. */
#pragma once

#include "job/job.h"

struct node {
    const char *name;
    struct resources size;
    struct cards cards;     /* size.gpus of them */
    bool lacks_cards;       /* which may come back, so it is worth looking again */
    bool draining;          /* nothing starts on it */
    int64_t evict_ms;       /* if so, when the jobs that are still on it are stopped; 0 lets them finish */
    const char *unfit;      /* why nothing may start on it for now, in words for a job's owner; or NULL */
    struct resources taken; /* of its size, by a cluster's other workloads, which may stay for any time */
};

/* What counts for a job both while it waits and while it runs. */
struct job_terms {
    const char *owner;
    int priority;
    int64_t queued_ms;     /* when it last joined the queue */
    int64_t time_limit_ms; /* 0 for none */
    int64_t ran_ms;        /* how much of that it has used by now */
    int64_t grace_ms;      /* between SIGTERM and SIGKILL */
    bool endless;          /* a replica, which never ends by itself */
};

struct waiting_job {
    const char *id;
    const struct resources *needs; /* of each learner, in their order */
    size_t n_learners;             /* from 1 to MANIFEST_LEARNERS_MAX */
    const char *gpu_type;          /* or NULL */
    const char *reason;            /* as last recorded, or NULL */
    struct job_terms terms;
    int64_t not_before_ms;          /* the end of its back-off, if it has one */
    size_t first_worker, n_workers; /* which of `needs` the manifest's own fields set; 0 workers means all */
};

/* A live attempt. What it has is in the bookings and card holds of the same `attempt`. */
struct running_job {
    const char *id;
    int64_t attempt;
    struct job_terms terms;
    int64_t started_ms; /* when this attempt was placed */
    int preemptions;    /* of its earlier attempts */
    bool stopping;      /* halted, told to stop, or past its command: its room is about to be free */
};

/* Where one learner is to run, and with what. */
struct placement {
    const char *node;
    struct cards cards;
};

struct booking {
    struct learner_id learner;
    const char *job_id, *framework, *framework_version, *node;
    int n_learners; /* of its job, which are numbered from 1 and booked together */
    struct resources size;
    struct cards cards;
    enum phase phase;
    bool halt_requested;
    int attempt_number;
    bool told_to_stop; /* by the scheduler, with a stop_cause */
};

/* Keeps a card from other jobs. It outlasts its learner's booking, until the container has gone. */
struct card_hold {
    const char *uuid;
    struct learner_id learner;
};
