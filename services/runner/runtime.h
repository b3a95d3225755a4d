/* What makes a learner's container, and sees it go: a launcher that is the runner's child, or the kubelet. Only
 * container.c, which talks to the shim, calls these. */
#pragma once

#include "runner/reporter.h"
#include "runner/site.h"
#include "runner/usage.h"

enum { RUNTIME_END_SECONDS = 60 };

struct runtime;

struct runtime_ops {
    /* Waits for the shim to call on `listener`, and gives that connection and what measures its container. Only the
     * first caller is heard, and that is before any of the user's code has run. The errors are container_await's. */
    struct err *(*meet)(struct runtime *, int listener, int stop, struct reporter *, int *shim, struct meter **);
    /* After hanging up on the shim, waits until no process of the container is left. Gives the container's exit code,
     * or -1. Safe to repeat. */
    int (*await_end)(struct runtime *);
    /* An error that says `what`, and anything that is known of the cause. */
    struct err *(*complain)(const struct runtime *, const char *what);
    void (*free)(struct runtime *);
};

struct runtime {
    const struct runtime_ops *ops;
    const char *image_id; /* once they have met, "sha256:..."; or NULL if that is not known */
    struct buf preamble;  /* the first variables of the shim's order */
};

/* The shim's socket must be there already. Neither waits for the container. */
MUST_USE struct err *runtime_launch(const struct site *site, const struct manifest *spec, struct runtime **out);
MUST_USE struct err *runtime_join_pod(const struct site *site, const struct manifest *spec, struct resources needs,
                                      struct runtime **out);

static inline void runtime_free(struct runtime *runtime)
{
    buf_release(&runtime->preamble);
    runtime->ops->free(runtime);
}
DEFINE_AUTO(runtime)
