/* Whose results are where. This is known of every job, deleted ones too. Every text must be UTF-8. */
#pragma once

#include "db/db.h"

/* Sets foreign[i] if one of the parts of keys[i], between its slashes, is the id of a job that is not `user`'s. */
MUST_USE struct err *db_keys_are_foreign(struct db *db, const char *user, const char *const *keys, size_t count,
                                         bool *foreign);
/* Whether the results of such a job are in the platform's store, at a "bucket/key" that starts with `path`. */
MUST_USE struct err *db_foreign_results_below(struct db *db, const char *user, const char *path, bool *any);
