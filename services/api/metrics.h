#pragma once

#include "db/metrics.h"

/* The `metrics[]` of a page of jobs, in one query: a new object from job id to array, with no key for a job that has
 * none. */
MUST_USE struct err *metrics_latest(struct db *db, const struct job *jobs, size_t count, json_t **by_id);
