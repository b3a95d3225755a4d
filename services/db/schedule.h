/* The nodes, and the learners that hold them. */
#pragma once

#include "db/db.h"
#include "job/booking.h"

MUST_USE struct err *db_nodes(struct db *db, struct arena *arena, struct node **nodes, size_t *count);
/* Lasts until it is set again, whether or not the node is there meanwhile. */
MUST_USE struct err *db_node_set_drain(struct db *db, const char *name, bool draining, bool evicting);

/* The learners of every live attempt, by attempt and then by number. */
MUST_USE struct err *db_bookings(struct db *db, struct arena *arena, struct booking **bookings, size_t *count);
/* ERR_CONFLICT if its attempt has ended. */
MUST_USE struct err *db_booking(struct db *db, struct arena *arena, struct learner_id learner, struct booking *booking);
