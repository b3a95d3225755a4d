/* Starting, watching and stopping other programs. A process is held by a pidfd, which poll() finds readable once it
 * has ended, so that no signal can reach a stranger who was given the same id. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"

struct process {
    pid_t pid;
    int fd;
};

struct process_spec {
    const char *const *argv; /* argv[0] is looked for on PATH unless it holds a slash */
    const char *const *env;  /* NULL: ours */
    int input, output;       /* its stdin, and its stdout and stderr; 0 for /dev/null */
    int errors;              /* its stderr, if that is to go elsewhere */
    bool own_session;        /* out of reach of our terminal's signals */
    int orphan_signal;       /* sent to it when the thread that started it ends; 0 for none */
    /* Runs in the child just before exec, so it may make only async-signal-safe calls. Returns 0, or -1 with errno.
     * The descriptors above 2 are by then all marked close-on-exec: it may clear that mark. */
    int (*prepare)(void *context);
    void *context;
};

/* Returns once the program has been executed, or could not be. It starts with every signal at its default. */
MUST_USE struct err *process_start(const struct process_spec *spec, struct process *out);
/* Takes hold of a process that need not be our child. ERR_NOT_FOUND if it is gone. */
MUST_USE struct err *process_adopt(pid_t pid, struct process *out);
void process_signal(const struct process *process, int signal);
/* Whether it has ended, waiting up to `seconds` for that; a negative number waits without limit. */
bool process_wait(const struct process *process, double seconds);
/* Lets go of it, and collects it if it is our child and has ended. Gives its exit code, 128 plus the signal that
 * killed it, or -1 if that is not known. */
int process_release(struct process *process);
/* Runs a program to its end, killing it after `seconds`. Unless it exits with 0, the error holds what it printed. */
MUST_USE struct err *process_run(struct process_spec spec, double seconds);
/* The same, but its stdout, of up to 16 MiB, is appended to `output`. */
MUST_USE struct err *process_capture(struct process_spec spec, double seconds, struct buf *output);
/* Whether there is such a program on PATH. */
bool process_is_installed(const char *name);

/* For `prepare`, with a path as the context: the program holds a lock on that file for as long as it lives, so that
 * anyone can find it, with no id written down to go stale. */
int process_take_lock(void *path);
/* Takes hold of that program. ERR_NOT_FOUND if nobody has the lock. */
MUST_USE struct err *process_find_by_lock(const char *path, struct process *out);

/* The path of the program `name` in the folder of the running one. */
MUST_USE struct err *process_sibling(struct arena *arena, const char *name, const char **path);
