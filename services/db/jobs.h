/* Adding, finding and hiding jobs. A deleted job is ERR_NOT_FOUND everywhere. */
#pragma once

#include "db/db.h"
#include "job/job.h"

/* Both are NULL for a submit that has no key. */
struct idempotency {
    const char *key, *digest; /* the second is of what was submitted */
};

/* Queues it. Uses only its id, owner, parent, `replica`, spec and definition_bytes. ERR_CONFLICT if a job of its
 * owner's has the key; and ERR_INVALID if the owner may queue no more, which does not hold a replica back. */
MUST_USE struct err *db_job_add(struct db *db, const struct job *job, const struct idempotency *idempotency);
MUST_USE struct err *db_job_find_by_key(struct db *db, struct arena *arena, const char *owner, const char *key,
                                        const char **id, const char **digest);
/* Someone else's job is ERR_NOT_FOUND too, unless `owner` is NULL. */
MUST_USE struct err *db_job_get(struct db *db, struct arena *arena, const char *id, const char *owner, struct job *job);

/* Hides the job and ends its attempt, whatever its status. ERR_CONFLICT if a deployment serves it. */
MUST_USE struct err *db_job_delete(struct db *db, const char *id);
/* The next deleted job that has not been purged, or NULL. `after` starts at 0, and is moved on. */
MUST_USE struct err *db_job_find_deleted(struct db *db, struct arena *arena, int64_t *after, const char **id);
/* Forgets a deleted job altogether. */
MUST_USE struct err *db_job_purge(struct db *db, const char *id);
