/* The learner's container, as its runner sees it: the shim, at the other end of a socket. */
#pragma once

#include "runner/layout.h"
#include "runner/reporter.h"
#include "runner/site.h"
#include "runner/usage.h"

struct container;

/* Does not wait for it, so that the container starts while the job is staged. */
MUST_USE struct err *container_start(const struct site *site, const struct assignment *assignment,
                                     struct container **out);
/* Waits until it has started, and tells the log if an image is being pulled.
 * ERR_NOT_FOUND  the image cannot be had.
 * ERR_CANCELLED  `stop` turned readable first. */
MUST_USE struct err *container_await(struct container *container, int stop, struct reporter *reporter);
/* After that, "sha256:..."; or NULL if it is made of no image, or is in a pod. */
const char *container_image_id(const struct container *container);
/* Likewise what measures it, which reads zeros once it has ended. */
const struct meter *container_meter(const struct container *container);
/* Has container_run kill every process of the command at once. For any thread. */
void container_kill(const struct container *container);
/* Returns once the container is gone. */
void container_free(struct container *container);
DEFINE_AUTO(container)

struct command_end {
    int exit_code;
    int64_t ended_ms;   /* since 1970 */
    double cpu_seconds; /* this and the next: of the processes that had ended by then; 0 if that is not known */
    int64_t largest_process_bytes;
    bool out_of_memory;
    bool abandoned;           /* it left processes running */
    bool stopped;             /* `stop` turned readable while it ran */
    bool killed;              /* and then its grace period ran out */
    bool killed_from_outside; /* it died of a SIGKILL that was neither ours nor the memory limit's */
    const char *over_disk;    /* the cause and the cure, if it wrote too much; its exit code may still be 0 */
};

/* After container_await, runs the job's command with its output going to the log, until it has ended or its grace
 * period has. What is left of it is then being killed. */
MUST_USE struct err *container_run(struct container *container, const struct layout *layout, int grace_seconds,
                                   int stop, struct reporter *reporter, struct command_end *end);
/* After that, returns when no process of the job is left, and completes `end`. */
MUST_USE struct err *container_await_end(struct container *container, struct reporter *reporter,
                                         struct command_end *end);
