/* What runs learners for the scheduler. Every call is safe to repeat, after a crash too: an executor finds what is
 * running by looking, not by remembering.
 *
 * A call that gives ERR_BUSY cannot be done for now, for a cause that is neither the job's fault nor worth a line in
 * the log. Its message is for the job's owner. */
#pragma once

#include "job/booking.h"
#include "settings/settings.h"

struct launch {
    const struct booking *booking;
    const struct job *job; /* whose secrets are sealed */
    const struct framework *framework;
    const char *image; /* NULL unless the framework is one */
    const char *token; /* for the runner alone */
};

/* A learner that was started and has not been removed. All but the first two are what its runner cannot tell. */
struct instance {
    struct learner_id learner;
    bool alive;      /* its runner is, or is on its way */
    bool awaited;    /* the latter, as far as is known */
    bool unfinished; /* its `start` may have been cut short, and is to be called again */
    /* ON_LOSE says why it is not alive, and ON_STOP why its attempt is to be withdrawn. ON_FAIL says why its command
     * cannot start, and counts only if that has not. */
    struct job_change end;
    const char *image_id; /* now and then, once that is known */
};

struct executor;

struct executor_ops {
    /* They are good until the next `recheck`, and while the arena lasts. */
    struct err *(*nodes)(struct executor *, struct arena *, struct node **nodes, size_t *count);
    struct err *(*list)(struct executor *, struct arena *, struct instance **instances, size_t *count);
    /* An attempt's learners may be started in any order. They reach each other by name, and share a folder unless the
     * offer has `own_folders`. After ERR_BUSY the attempt is withdrawn. */
    struct err *(*start)(struct executor *, const struct launch *);
    /* Asks its runner to stop the command, store the results and report. */
    struct err *(*stop)(struct executor *, struct learner_id);
    /* Kills whatever is left of it. Its CPUs, memory and cards are free on return. What an attempt's learners
     * share goes with the last of them, so none is to be started after one was removed. */
    struct err *(*remove)(struct executor *, struct learner_id);
    void (*free)(struct executor *); /* leaves the learners running */

    /* The rest may be NULL. */
    /* Looks again at which cards work, which may take seconds. */
    void (*recheck)(struct executor *);
    /* Says that another scheduler may have led until now, and that `list` must have what that one started. */
    void (*take_over)(struct executor *);
    /* Why nothing can start for now, in words for a job's owner; or NULL. This and the next two alone are called from
     * other threads. */
    const char *(*trouble)(struct executor *, struct arena *);
    /* The slow part of removing. */
    struct err *(*sweep)(struct executor *);
    /* Now and then: removes what crashes have left behind, and cached data that is past its time. */
    struct err *(*tidy)(struct executor *);
};

struct executor {
    const struct executor_ops *ops;
    int changes;        /* a descriptor that is readable when `list`, `nodes` or `trouble` may have news */
    double due;         /* set by `list`: when time alone may bring some, by clock_seconds(); 0 for never */
    struct offer offer; /* the settings', with the obstacles that it has found */
};

static inline const char *executor_trouble(struct executor *executor, struct arena *arena)
{
    return executor->ops->trouble ? executor->ops->trouble(executor, arena) : NULL;
}

static inline void executor_free(struct executor *executor)
{
    executor->ops->free(executor);
}
DEFINE_AUTO(executor)
