/* Reading an attempt's part of a log. */
#pragma once

#include "db/logs.h"
#include "joblog/joblog.h"

/* Appends some bytes of the job's log from `offset`, where `place` was found: about `wanted`, and at least one. */
MUST_USE struct err *part_read(const struct joblog *log, const struct log_place *place, int64_t offset, int64_t wanted,
                               struct buf *out);
/* Appends the job's log from `start` to `end`, and perhaps some more. ERR_NOT_FOUND if the job has been deleted. */
MUST_USE struct err *part_read_range(const struct joblog *log, int64_t start, int64_t end, struct buf *out);
