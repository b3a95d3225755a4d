/* The learner's container, as its runner sees it: a child process, and the shim at the other end of a socket. */
#pragma once

#include "runner/layout.h"
#include "runner/reporter.h"

struct container;

/* Runs `argv`, which must start a container whose first process is the shim. Does not wait for it, so that the
 * container starts while the job is staged. */
MUST_USE struct err *container_start(int work, const char *const *argv, struct container **out);
/* Returns once the container is gone. */
void container_free(struct container *container);
DEFINE_AUTO(container)

struct command_end {
    int exit_code;
    bool out_of_memory;
    bool abandoned; /* it left processes running */
    bool stopped;   /* `stop` turned readable while it ran */
    bool killed;    /* and then its grace period ran out */
};

/* Runs the job's command with its output going to the log, and returns when no process of the job is left. */
MUST_USE struct err *container_run(struct container *container, const struct layout *layout, int grace_seconds,
                                   int stop, struct reporter *reporter, struct command_end *end);
