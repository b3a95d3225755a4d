#pragma once

#include "base/err.h"

/* Leaves no runner or container of this state folder, whose scheduler must have stopped. If `orderly`, the API and
 * the store are still up: each command gets SIGTERM and its grace period, its results are stored, and its job is
 * queued again, however long that takes. Otherwise all is killed at once, and the next scheduler queues those jobs
 * again. */
MUST_USE struct err *local_executor_drain(const char *state_folder, bool orderly);
/* Whether any runner of this state folder lives. */
MUST_USE struct err *local_executor_is_busy(const char *state_folder, bool *busy);
