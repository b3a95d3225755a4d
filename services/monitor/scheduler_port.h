/* A scheduler's /livez, /readyz and /metrics. One that waits for the lead is ready too. */
#pragma once

#include "executor/executor.h"

struct scheduler_port;

/* Borrows `settings` and `executor`. */
MUST_USE struct err *scheduler_port_open(const struct settings *settings, struct executor *executor, const char *host,
                                         int port, struct scheduler_port **out);
void scheduler_port_free(struct scheduler_port *port);
DEFINE_AUTO(scheduler_port)
