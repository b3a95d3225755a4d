/* A user's jobs, newest first, a batch at a time. */
#pragma once

#include "db/db.h"
#include "job/job.h"

/* A job must pass every test that is not NULL. */
struct job_filter {
    const char *owner;
    const char *statuses;         /* their names, with commas between */
    const char *name, *framework; /* exactly */
    const char *id_prefix;
    const char *words; /* anywhere in the id, name or description, in any case */
};

struct job_batch {
    struct job *jobs;
    size_t count;
    int64_t next; /* 0 if no job follows these */
};

/* At most `most` jobs. `from` is INT64_MAX, or the `next` of the batch before. */
MUST_USE struct err *db_job_search(struct db *db, struct arena *arena, const struct job_filter *filter, int64_t from,
                                   int64_t most, struct job_batch *batch);
