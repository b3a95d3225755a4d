#include "scheduler/reconcile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "db/cards.h"
#include "db/cluster.h"
#include "db/jobs.h"
#include "db/moves.h"
#include "db/schedule.h"
#include "job/retry.h"
#include "scheduler/deployments.h"
#include "scheduler/plan.h"

enum { BLIND_SECONDS = 2 }; /* between looks, while the executor cannot say what runs */

static struct err *end_learner(struct scheduler *scheduler, const struct booking *booking, struct job_change change)
{
    struct err *err = db_learner_apply(scheduler->db, booking->job_id, booking->learner, &change);
    if (!err)
        log_job_info(booking->job_id, "learner %d: %s", booking->learner.number, change.reason);
    return unless_overtaken(err);
}

/* The configuration may have changed since the job was admitted. */
static struct err *start(struct scheduler *scheduler, struct arena *arena, const struct booking *booking,
                         const struct job *job)
{
    struct launch launch = { booking, job, .token = vault_token(&scheduler->vault, arena, booking->learner) };
    TRY(offer_find_framework(&scheduler->executor->offer, booking->framework, &launch.framework));
    TRY(framework_image(arena, launch.framework, booking->framework_version, &launch.image));
    return scheduler->executor->ops->start(scheduler->executor, &launch);
}

/* Has this pass start no more of the attempt's learners, which follow one another. */
static void abandon(struct booking *booking)
{
    for (int later = 1; later <= booking->n_learners - booking->learner.number; later++)
        booking[later].told_to_stop = true;
}

/* Those of the attempt's learners that have begun are stopped by the end of this one. */
static struct err *withdraw(struct scheduler *scheduler, struct booking *booking, const char *reason)
{
    abandon(booking);
    TRY(unless_overtaken(
        db_attempt_stop(scheduler->db, booking->job_id, booking->learner.attempt, STOP_WITHDRAWN, reason)));
    return end_learner(scheduler, booking,
                       (struct job_change){ ON_LOSE, .reason = reason, .ending = ENDING_INTERRUPTION });
}

static struct err *launch(struct scheduler *scheduler, struct booking *booking)
{
    AUTO(arena) scratch = arena_new();
    struct job job;
    struct err *unread = db_job_get(scheduler->db, scratch, booking->job_id, NULL, &job);
    if (unread)
        return unless_overtaken(unread);
    AUTO(err) err = start(scheduler, scratch, booking, &job);
    if (!err) {
        if (booking->learner.number == booking->n_learners)
            log_job_info(booking->job_id, "started attempt %d", booking->attempt_number);
        return NULL;
    }
    if (err_is(err, ERR_BUSY))
        return withdraw(scheduler, booking, text_printable(scratch, err->message));
    abandon(booking);
    const char *reason = text_printable(scratch, arena_printf(scratch, "could not be started: %s", err->message));
    const enum ending ending = retry_ending_of(JOB_ERROR_LAUNCH, err, true);
    return end_learner(scheduler, booking, (struct job_change){ ON_FAIL, JOB_ERROR_LAUNCH, reason, .ending = ending });
}

static bool is_unwanted(const struct booking *booking)
{
    return booking->halt_requested || booking->told_to_stop;
}

static struct err *lose(struct scheduler *scheduler, struct booking *booking, const struct instance *instance)
{
    if (booking->phase == PHASE_GONE)
        return NULL;
    if (instance && instance->end.event == ON_STOP)
        return withdraw(scheduler, booking, instance->end.reason);
    if (instance && instance->end.event == ON_LOSE)
        return end_learner(scheduler, booking, instance->end);
    return end_learner(scheduler, booking, (struct job_change){ .event = ON_LOSE, .reason = "its runner is gone" });
}

static struct err *tend_living(struct scheduler *scheduler, struct booking *booking, const struct instance *instance)
{
    const bool unheard = booking->phase == PHASE_PENDING, before_command = booking->phase <= PHASE_READY;
    if (before_command && instance->end.event == ON_STOP)
        return withdraw(scheduler, booking, instance->end.reason);
    if (is_unwanted(booking) && unheard && instance->awaited)
        return lose(scheduler, booking, NULL);
    if (is_unwanted(booking)) {
        log_err(err_ignore(ERR_BUSY, scheduler->executor->ops->stop(scheduler->executor, booking->learner)));
        return NULL;
    }
    if (before_command && instance->end.event == ON_FAIL)
        return end_learner(scheduler, booking, instance->end);
    return unheard && instance->unfinished ? launch(scheduler, booking) : NULL;
}

static struct err *tend(struct scheduler *scheduler, struct booking *booking, const struct instance *instance)
{
    if (instance && instance->image_id && booking->learner.number == 1)
        TRY(db_attempt_set_image(scheduler->db, booking->learner.attempt, instance->image_id));
    if (instance && instance->alive)
        return tend_living(scheduler, booking, instance);
    if (!instance && booking->phase == PHASE_PENDING && !is_unwanted(booking))
        return launch(scheduler, booking);
    return lose(scheduler, booking, instance);
}

/* Gives whether it is gone. */
static bool clear_away(struct executor *executor, struct learner_id learner)
{
    struct err *err = executor->ops->remove(executor, learner);
    const bool gone = !err;
    log_err(err_ignore(ERR_BUSY, err));
    return gone;
}

static int by_learner(const void *learner, const void *booking)
{
    return job_compare_learners(learner, &((const struct booking *)booking)->learner);
}

/* n_bookings if it has none. */
static size_t find_booking(const struct snapshot *snapshot, struct learner_id learner)
{
    const struct booking *found =
        bsearch(&learner, snapshot->bookings, snapshot->n_bookings, sizeof *found, by_learner);
    return found ? (size_t)(found - snapshot->bookings) : snapshot->n_bookings;
}

/* Frees the cards of every learner that has no booking and is not among the `stuck`, and drops them from `holds`. */
static struct err *release_cards(struct db *db, struct snapshot *snapshot, const struct learner_id *stuck,
                                 size_t n_stuck)
{
    size_t kept = 0;
    for (size_t h = 0; h < snapshot->n_holds; h++) {
        struct card_hold hold = snapshot->holds[h];
        bool in_use = find_booking(snapshot, hold.learner) < snapshot->n_bookings;
        for (size_t s = 0; s < n_stuck; s++)
            in_use = in_use || job_same_learner(stuck[s], hold.learner);
        if (in_use)
            snapshot->holds[kept++] = hold;
        else
            TRY(db_card_release(db, &hold));
    }
    snapshot->n_holds = kept;
    return NULL;
}

/* Removing comes first, so that what it frees is really free for what starts. */
static struct err *match_learners(struct scheduler *scheduler, struct arena *arena, struct snapshot *snapshot,
                                  const struct instance *instances, size_t n_instances)
{
    const struct instance **running = ARENA_NEW(arena, const struct instance *, snapshot->n_bookings);
    struct learner_id *stuck = NULL;
    size_t n_stuck = 0;
    for (const struct instance *instance = instances; instance < instances + n_instances; instance++) {
        size_t b = find_booking(snapshot, instance->learner);
        if (b < snapshot->n_bookings)
            running[b] = instance;
        else if (!clear_away(scheduler->executor, instance->learner))
            *ARENA_PUSH(arena, stuck, n_stuck) = instance->learner;
    }
    for (size_t b = 0; b < snapshot->n_bookings; b++)
        TRY(tend(scheduler, &snapshot->bookings[b], running[b]));
    return release_cards(scheduler->db, snapshot, stuck, n_stuck);
}

static struct err *publish_trouble(struct scheduler *scheduler, struct arena *arena, const char *trouble)
{
    const char *published = NULL;
    TRY(db_trouble(scheduler->db, arena, &published));
    if (text_equal(trouble, published))
        return NULL;
    if (!trouble)
        log_info("jobs can start again");
    else if (!published || strncmp(trouble, published, strcspn(trouble, ":")) != 0) /* the details vary with each try */
        log_warning("no job will start: %s", trouble);
    return db_trouble_set(scheduler->db, trouble);
}

struct err *reconcile(struct scheduler *scheduler, double *due)
{
    AUTO(arena) arena = arena_new();
    struct executor *executor = scheduler->executor;
    struct snapshot snapshot = { 0 };
    struct instance *instances;
    size_t n_instances;
    TRY(deployments_tend(scheduler->db));
    /* In this order: a runner that is seen dead before its attempt is seen live has died without reporting. */
    AUTO(err) blind = executor->ops->list(executor, arena, &instances, &n_instances);
    if (blind && !err_is(blind, ERR_BUSY))
        return TAKE(blind);
    TRY(db_bookings(scheduler->db, arena, &snapshot.bookings, &snapshot.n_bookings));
    TRY(db_card_holds(scheduler->db, arena, &snapshot.holds, &snapshot.n_holds));
    TRY(blind ? NULL : match_learners(scheduler, arena, &snapshot, instances, n_instances));
    snapshot.trouble = executor_trouble(executor, arena) ?: blind ? blind->message : NULL;
    TRY(publish_trouble(scheduler, arena, snapshot.trouble));
    TRY(plan(scheduler, arena, &snapshot, due));
    *due = fmin(*due, blind ? clock_seconds() + BLIND_SECONDS : executor->due ?: INFINITY);
    return NULL;
}
