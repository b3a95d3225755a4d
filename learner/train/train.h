/* `ffdl-learner train MODEL`. */
#pragma once

#include "base/flags.h"

extern const struct flag train_flags[];

/* Runs once train_flags have been parsed. Logs to stdout, and handles SIGTERM and SIGINT. */
MUST_USE struct err *train_command(struct arena *arena, const char *const *arguments);
