/* A job as a row of a query on `jobs`. */
#pragma once

#include "db/query.h"
#include "job/job.h"

#define JOB_COLUMNS \
    "id, owner, definition_bytes, status, error_code, reason, exit_code IS NOT NULL, exit_code, " \
    "(1000 * extract(epoch FROM submitted_at))::bigint, (1000 * extract(epoch FROM completed_at))::bigint, " \
    "(SELECT cards FROM attempts JOIN learners l ON l.attempt_id = attempts.id" \
    " WHERE job_id = jobs.id AND jobs.gpus > 0 AND status <> 'QUEUED' ORDER BY attempts.id DESC LIMIT 1), spec"

MUST_USE struct err *row_job(struct row *row, struct arena *arena, struct job *job);
