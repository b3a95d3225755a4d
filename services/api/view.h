/* Jobs in the shape that FfDL's clients know. */
#pragma once

#include "api/call.h"

/* A new array of what view_job gives, each with its latest metrics, any long silence, and how a sweep stands. */
MUST_USE struct err *view_jobs(struct db *db, const struct job *jobs, size_t count, json_t **views);
/* One of those, with all that would cost a list too much: why it waits or failed, its checkpoint, time and use. */
MUST_USE struct err *view_job_in_full(struct db *db, const struct job *job, json_t **view);
/* Where the job's RESULT_DIR ends up: s3://, swift:// or file://. */
const char *view_results(struct arena *arena, const struct job *job);
/* The folder, if that is on a volume; else NULL. */
const char *view_results_volume(struct arena *arena, const struct manifest *spec);
