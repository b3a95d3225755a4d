/* The verbs of ffdl-learner. Each runs once its flags have been parsed, and writes to stdout. */
#pragma once

#include "base/flags.h"

extern const struct flag train_flags[], cluster_flags[], check_flags[], evaluate_flags[], predict_flags[],
    serve_flags[];

/* These three handle SIGTERM and SIGINT. */
MUST_USE struct err *train_command(struct arena *arena, const char *const *arguments);
MUST_USE struct err *cluster_command(struct arena *arena, const char *const *arguments);
MUST_USE struct err *serve_command(struct arena *arena, const char *const *arguments);

MUST_USE struct err *check_command(struct arena *arena, const char *const *arguments);
MUST_USE struct err *evaluate_command(struct arena *arena, const char *const *arguments);
MUST_USE struct err *predict_command(struct arena *arena, const char *const *arguments);
