/* Going into the background, once the start is known to have worked. */
#pragma once

#include "base/err.h"

struct detached;

/* Runs `work` in a new process and session. Returns NULL when that calls detach_from_caller(), or else what it
 * returned. Until then it prints where we do, and gets SIGTERM if we die. */
MUST_USE struct err *detach_run(struct err *(*work)(const void *context, struct detached *detached),
                                const void *context);
/* Sends all further output to the end of the file `log_path`, and lets the caller go. */
MUST_USE struct err *detach_from_caller(struct detached *detached, const char *log_path);
