/* The nodes, the jobs that wait for them, and the learners that hold them. */
#pragma once

#include "db/db.h"
#include "job/booking.h"

enum { DB_QUEUE_WINDOW = 1000 }; /* how many of the waiting jobs one pass looks at */

MUST_USE struct err *db_nodes_replace(struct db *db, const struct node *nodes, size_t count);
MUST_USE struct err *db_nodes(struct db *db, struct arena *arena, struct node **nodes, size_t *count);

/* Oldest first. */
MUST_USE struct err *db_waiting_jobs(struct db *db, struct arena *arena, struct waiting_job **jobs, size_t *count);
/* Does nothing if the job no longer waits. */
MUST_USE struct err *db_explain_wait(struct db *db, const char *id, const char *reason);

/* The learners of every live attempt. */
MUST_USE struct err *db_bookings(struct db *db, struct arena *arena, struct booking **bookings, size_t *count);
/* ERR_CONFLICT if its attempt has ended. */
MUST_USE struct err *db_booking(struct db *db, struct arena *arena, struct learner_id learner, struct booking *booking);
