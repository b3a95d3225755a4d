/* What is to be done next, so that a deployment has the replicas that it should. Pure, and remembers nothing.
 *
 * The target revision is given all its replicas at once, and an older one's ready replica is halted only when one of
 * the target's is ready in its place. A target that fails before it was ever ready is given up, if there is a revision
 * to fall back on; otherwise a failed replica is replaced for ever, after longer and longer pauses. */
#pragma once

#include "deployment/deployment.h"

enum { ROLLOUT_FAILURES_KEPT = 3 }; /* for their logs */

struct step {
    enum {
        STEP_GIVE_UP, /* the revision, because of the replica */
        STEP_HALT,    /* the replica */
        STEP_DISCARD, /* the replica, which has ended */
        STEP_FORGET,  /* the revision, which has no replicas */
        STEP_ADD,     /* a replica of the revision */
    } kind;
    const struct revision *revision;
    const struct replica *replica;
    int setbacks;          /* this and the next: of one that is added */
    int64_t not_before_ms; /* or 0 */
};

struct steps {
    struct step *items;
    size_t count;
};

/* They borrow from `deployment`. There are none once it is as it should be, or while it waits for its replicas. */
struct steps rollout_plan(struct arena *arena, const struct deployment *deployment);
