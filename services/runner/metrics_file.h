/* evaluation-metrics.txt for the results. Only the API has the records of all attempts, and their numbers; they are
 * fetched as the job goes, so that a million of them do not hold up its end. */
#pragma once

#include "runner/attempt.h"

struct metrics_file {
    int fd; /* a scratch file; -1 at first, and the caller's to close */
    int64_t records, bytes;
    size_t behind; /* about how many more the API has; the caller adds to it */
};

MUST_USE struct err *metrics_file_fetch(struct metrics_file *file, const struct attempt *attempt, struct link *link);
/* Fetches the rest, and puts the file in LOG_DIR, unless it is empty or the job has left one of its own there. */
MUST_USE struct err *metrics_file_write(struct metrics_file *file, const struct attempt *attempt, struct link *link);
