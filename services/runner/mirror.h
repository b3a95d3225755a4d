/* The copy of a learner's log that the job itself can read, and from which regex metrics are collected. It is
 * LOG_DIR/training-log.txt; or with several learners, who share LOG_DIR, LOG_DIR/learner-N/training-log.txt. */
#pragma once

#include <sys/stat.h>

#include "runner/attempt.h"

/* The folders of all, and the link /job/latest-log to this learner's. For a runner that stages. */
MUST_USE struct err *mirror_prepare(struct attempt *attempt);
/* Makes this learner's, and has the log written to it from now on. */
MUST_USE struct err *mirror_start(struct attempt *attempt);

/* Whether the file at this path in the container is one of them, and so is not to be stored as a result. */
bool mirror_is(const struct attempt *attempt, const char *path, const struct stat *status);
/* About how much all the learners have logged in this attempt. For any thread. */
int64_t mirror_bytes(const struct attempt *attempt);
