/* The leading scheduler's offer, in the form of services/settings/offer.c. */
#pragma once

#include "db/db.h"

MUST_USE struct err *db_offer_replace(struct db *db, const char *json);
/* Gives NULL if no scheduler of this release has led yet. */
MUST_USE struct err *db_offer(struct db *db, struct arena *arena, const char **json);
