/* Sweeps and their trials, as jobs. */
#pragma once

#include "job/job.h"

#define JOB_ERROR_SWEEP "C204"
#define SWEEP_NOT_REPORTED "did not report" /* in the reason of a sweep that failed for its metric */

extern const char *const value_type_names[]; /* as a stored spec has them, up to a NULL */

/* The id of the sweep that it is a trial of, or NULL. */
static inline const char *job_sweep_id(const struct job *job)
{
    return job->replica ? NULL : job->parent;
}

/* Where in JOB_SYSTEM_BUCKET the zip that it runs is. A trial has none of its own. */
static inline const char *job_zip_key(struct arena *arena, const struct job *job)
{
    return job_definition_key(arena, job_sweep_id(job) ?: job->id);
}

/* The stored form of a spec's `sweep`, to which members may be added but never renamed or reused. NULL gives NULL. */
json_t *sweep_to_json(const struct sweep *sweep);
MUST_USE struct err *sweep_from_json(struct arena *arena, const json_t *json, struct sweep **sweep);
