/* A service's own log: one stamped line per call, on stderr, from any thread. Never pass it a secret. */
#pragma once

#include "base/err.h"

void log_info(const char *format, ...) PRINTF(1, 2);
void log_warning(const char *format, ...) PRINTF(1, 2);
/* Logs and frees `err`, unless it is NULL. Returns whether there was one. */
bool log_err(struct err *err);
