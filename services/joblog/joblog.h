/* A job's log, wherever its attempts' parts now are: as bytes, and as numbered lines. What has once been read at an
 * offset or a line's number never changes. A job that has been deleted has an empty log. */
#pragma once

#include "db/db.h"
#include "job/job.h"

struct joblog {
    const char *job_id;
    struct db *db;
    struct store *store; /* the platform's, or NULL to have it fetched only if it is needed: */
    struct err *(*get_store)(void *context, struct store **store); /* if this is NULL too, ERR_UNAVAILABLE */
    void *context;
};

enum joblog_rest {
    JOBLOG_MORE,    /* can be read at once */
    JOBLOG_AWAITED, /* the job may yet write more */
    JOBLOG_ENDED,
};

/* Appends up to JOB_LOG_CHUNK_MAX bytes from `offset`, perhaps none, and says what follows them. */
MUST_USE struct err *joblog_read(const struct joblog *log, int64_t offset, struct buf *out, enum joblog_rest *rest);

/* Brings the index of lines up to date, and gives their count. A line counts once it is whole, or its attempt has
 * ended. The calls below see only what has been indexed. Any number of processes may do this at once. */
MUST_USE struct err *joblog_index(const struct joblog *log, int64_t *lines);

enum joblog_clock {
    JOBLOG_TIME,    /* a line's `time`: when it arrived, or 1 ms after the line before if that is later */
    JOBLOG_ARRIVAL, /* when it really arrived */
};

/* The number of the first line from `since_ms` on; one past the last if there is none. */
MUST_USE struct err *joblog_find(const struct joblog *log, enum joblog_clock clock, int64_t since_ms, int64_t *number);

/* Appends FfDL's LogLine records to the array `records`, from line `first` on: at most `count`, and at most about
 * a MiB of log, but at least one if there is one. */
MUST_USE struct err *joblog_lines(const struct joblog *log, int64_t first, int64_t count, json_t *records);
