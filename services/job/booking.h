/* What scheduling is about: nodes, the jobs that wait for room on them, and the learners that have it. */
#pragma once

#include "job/job.h"

struct node {
    const char *name;
    struct resources size;
};

struct waiting_job {
    const char *id;
    struct resources needs;
    const char *reason; /* as last recorded, or NULL */
};

struct booking {
    struct learner_id learner;
    const char *job_id, *framework, *node;
    struct resources size;
    enum job_status status;
    bool halt_requested;
    int attempt_number;
    int attempts_lost; /* before this one */
};
