/* Changing the status of a job and of its learners. Each change is one transaction that follows job/life.h and
 * job/gang.h, adds an event row if the job moves, and tells the listeners. Every call can fail with:
 * ERR_NOT_FOUND  there is no such job, or it has been deleted.
 * ERR_CONFLICT   its status refuses the event, or the attempt has ended; nothing changed. */
#pragma once

#include "db/db.h"
#include "job/booking.h"
#include "job/runner_protocol.h"

/* A change that comes from outside any attempt. */
MUST_USE struct err *db_job_apply(struct db *db, const char *id, const struct job_change *change);
/* A change to one learner, with all that follows for the others and the job. A move to QUEUED or to a final status
 * ends the attempt. */
MUST_USE struct err *db_learner_apply(struct db *db, const char *id, struct learner_id learner,
                                      const struct job_change *change);
/* Records why the scheduler stops a live attempt, before its runners are signalled. `reason` is a clause for the job's
 * owner, such as "it was preempted for a job of higher priority", or NULL for the cause's usual one; it must name no
 * other job or user. The first cause stands, unless a later one is STOP_OUT_OF_TIME. */
MUST_USE struct err *db_attempt_stop(struct db *db, const char *id, int64_t attempt, enum stop_cause cause,
                                     const char *reason);
/* Queues a halted or failed job again, with the memory, disk and time limit of `spec`. ERR_INVALID if its owner may
 * queue no more. The first call refuses what the second would, and changes nothing. */
MUST_USE struct err *db_job_may_resume(struct db *db, const struct job *job);
MUST_USE struct err *db_job_resume(struct db *db, const struct job *job, const struct manifest *spec);
/* Changes nothing. */
MUST_USE struct err *db_outlook(struct db *db, struct arena *arena, const char *id, struct learner_id asker,
                                struct outlook *outlook);
/* Applies ON_PLACE, and begins an attempt with a placement for each learner. Fails whole if a card is held. */
MUST_USE struct err *db_job_place(struct db *db, const char *id, const struct placement *placements);
