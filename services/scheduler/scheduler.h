#pragma once

#include "executor/executor.h"

/* Schedules until SIGTERM or SIGINT, and leaves running jobs running. Of several schedulers on one database one
 * leads, and another takes over when it ends. */
MUST_USE struct err *scheduler_serve(const struct settings *settings, struct executor *executor);
