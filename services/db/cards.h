/* The cards that are taken. db_job_place takes them, and nothing but db_card_release frees one. */
#pragma once

#include "db/db.h"
#include "job/booking.h"

MUST_USE struct err *db_card_holds(struct db *db, struct arena *arena, struct card_hold **holds, size_t *count);
MUST_USE struct err *db_card_release(struct db *db, const struct card_hold *hold);
