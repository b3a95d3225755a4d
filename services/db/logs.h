/* Learners' logs. A live one is chunks of bytes here; a finished one moves to the store, under job_log_key(). */
#pragma once

#include "base/buf.h"
#include "db/db.h"
#include "job/job.h"

struct learner_log {
    const char *job_id;
    struct learner_id learner; /* its `attempt` is 0 if no log was found */
    int64_t bytes;
    bool finished, archived;
};

/* Adds 1 to JOB_LOG_CHUNK_MAX bytes if the log is `offset` long and not archived, and else nothing; so a chunk may be
 * sent twice. Either way, gives the log's length. */
MUST_USE struct err *db_log_append(struct db *db, struct learner_id learner, int64_t offset, const void *bytes,
                                   size_t count, int64_t *length);
/* Appends up to JOB_LOG_CHUNK_MAX bytes from `offset`: none at the log's end, or once it is archived. */
MUST_USE struct err *db_log_read(struct db *db, struct learner_id learner, int64_t offset, struct buf *out);

/* That learner's log in the job's first attempt from `from.attempt` on. `job_over` says that the job is final or
 * deleted, and so will have no more. */
MUST_USE struct err *db_log_find(struct db *db, struct arena *arena, const char *job_id, struct learner_id from,
                                 struct learner_log *log, bool *job_over);
/* The next finished log that is still here. */
MUST_USE struct err *db_log_find_unarchived(struct db *db, struct arena *arena, struct learner_id after,
                                            struct learner_log *log);
/* Drops the chunks of a log that is now in the store. Does nothing if a last chunk has made it longer than `log`. */
MUST_USE struct err *db_log_mark_archived(struct db *db, const struct learner_log *log);
