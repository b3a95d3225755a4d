/* Adding, finding and hiding jobs. A deleted job is ERR_NOT_FOUND everywhere. */
#pragma once

#include "db/db.h"
#include "job/job.h"

/* Queues it. Uses only its id, owner, spec and definition_bytes. */
MUST_USE struct err *db_job_add(struct db *db, const struct job *job);
/* Someone else's job is ERR_NOT_FOUND too, unless `owner` is NULL. */
MUST_USE struct err *db_job_get(struct db *db, struct arena *arena, const char *id, const char *owner, struct job *job);

struct job_page {
    struct job *jobs; /* newest first; none after the last page */
    size_t count;
    int64_t next;
};

/* `from` is INT64_MAX, or the `next` of the page before. */
MUST_USE struct err *db_job_list(struct db *db, struct arena *arena, const char *owner, int64_t from,
                                 struct job_page *page);

/* Hides the job and ends its attempt, whatever its status. */
MUST_USE struct err *db_job_delete(struct db *db, const char *id);
/* The next deleted job that has not been purged, or NULL. `after` starts at 0, and is moved on. */
MUST_USE struct err *db_job_find_deleted(struct db *db, struct arena *arena, int64_t *after, const char **id);
/* Forgets a deleted job altogether. */
MUST_USE struct err *db_job_purge(struct db *db, const char *id);
