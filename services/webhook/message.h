/* What a webhook is told next. */
#pragma once

#include "db/hooks.h"
#include "joblog/joblog.h"

extern const char *const message_hook_types[]; /* up to a NULL */

/* Gives the claimed hook, which has none, its next message, and moves its place past what that tells. If there is
 * nothing to tell it still has none. It is `ending` once all of its job has been told. `log` is that of `job`. */
MUST_USE struct err *message_compose(struct arena *arena, const struct joblog *log, const struct job *job,
                                     struct hook_claim *claim);
