#pragma once

#include "base/err.h"

/* `ffdl-learner train`. `argv` holds what follows the verb. Logs to stdout, and handles SIGTERM and SIGINT. */
MUST_USE struct err *train_command(int argc, char *const *argv);
