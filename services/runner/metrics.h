/* A thread that collects the job's metrics while its command runs, and sends them to the API. */
#pragma once

#include "runner/attempt.h"

struct metrics;

/* Borrows the attempt. A failure to collect is told in the log, and does not fail the job. */
struct metrics *metrics_start(struct attempt *attempt);
/* Once the container is gone: collects what is left, and returns when the API has it all. */
void metrics_free(struct metrics *metrics);
DEFINE_AUTO(metrics)
