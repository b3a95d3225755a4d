/* What the leading scheduler tells of its executor, beside the offer. db/schedule.h reads the nodes back. */
#pragma once

#include "db/db.h"
#include "job/booking.h"

/* Adds or rewrites these nodes, and removes those whose names are the keys of the object `gone`, in one step. */
MUST_USE struct err *db_nodes_change(struct db *db, const struct node *nodes, size_t count, const json_t *gone);

/* Why no job can start for now; NULL if one can. */
MUST_USE struct err *db_trouble_set(struct db *db, const char *trouble);
MUST_USE struct err *db_trouble(struct db *db, struct arena *arena, const char **trouble);

/* For the attempt's provenance. */
MUST_USE struct err *db_attempt_set_image(struct db *db, int64_t attempt, const char *image_id);
