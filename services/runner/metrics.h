/* A thread that collects the job's metrics while its command runs, and sends them to the API. Where learners share
 * their folders one runner does this for all, from before the first command starts until the last has ended. */
#pragma once

#include "runner/attempt.h"

struct metrics;

/* NULL if there is nothing to collect. Borrows the attempt. A failure to collect is told in the log, and does not fail
 * the job. */
struct metrics *metrics_start(struct attempt *attempt);
/* Once the container is gone: collects what is left, waits until the API has it all, and for the first learner
 * leaves the job's records in LOG_DIR, to be stored with the results. */
void metrics_free(struct metrics *metrics);
DEFINE_AUTO(metrics)
