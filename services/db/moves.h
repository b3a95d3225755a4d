/* Changing a job's status. Each change is one transaction that follows job_next(), adds an event row, and tells the
 * listeners. Both calls can fail with:
 * ERR_NOT_FOUND  there is no such job, or it has been deleted.
 * ERR_CONFLICT   its status refuses the event, or the attempt has ended; nothing changed. */
#pragma once

#include "db/db.h"
#include "job/job.h"

/* `attempt` is the one that the change comes from, or 0 for a change from outside any. A move to QUEUED or to a
 * final status ends the job's attempt. */
MUST_USE struct err *db_job_apply(struct db *db, const char *id, int64_t attempt, const struct job_change *change);
/* Applies ON_PLACE, and begins an attempt with all its learners on `node`. It takes `cards` for a job of one learner,
 * and fails whole if one of them is held. */
MUST_USE struct err *db_job_place(struct db *db, const char *id, const char *node, struct cards cards);
