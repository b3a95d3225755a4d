/* Sweeps, as their owners start, resume, delete and see them. A `sweep` is a job whose spec has one. Halting is as for
 * any job, and services/steering passes it on to the trials. */
#pragma once

#include "db/jobs.h"

/* These three are db_job_add, db_job_resume and db_job_delete for a sweep, and fail as those do. */
MUST_USE struct err *db_sweep_add(struct db *db, const struct job *sweep, const struct idempotency *idempotency);
/* Its halted trials will go on; and if it had failed, so will its failed ones. */
MUST_USE struct err *db_sweep_resume(struct db *db, const struct job *sweep, const struct manifest *spec);
/* With all its trials, or not at all. */
MUST_USE struct err *db_sweep_delete(struct db *db, const char *id);

/* Replaces a sweep by its best trial, and leaves any other job as it is. ERR_CONFLICT if it has none yet. */
MUST_USE struct err *db_sweep_best(struct db *db, struct arena *arena, struct job *job);
/* A new object: {made, ended, failed, trained_steps}, and the `best` trial if there is one. */
MUST_USE struct err *db_sweep_standing(struct db *db, const struct job *sweep, json_t **standing);
/* A new array of its first `limit` trials, by their results. */
MUST_USE struct err *db_sweep_board(struct db *db, const struct job *sweep, int64_t limit, json_t **board);
