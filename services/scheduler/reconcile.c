#include "scheduler/reconcile.h"

#include "base/log.h"
#include "base/text.h"
#include "db/moves.h"
#include "db/schedule.h"
#include "scheduler/policy.h"

/* The job has moved on since we looked; its news will bring another pass. */
static struct err *unless_overtaken(struct err *err)
{
    return err_ignore(ERR_CONFLICT, err_ignore(ERR_NOT_FOUND, err));
}

static struct err *end_attempt(struct scheduler *scheduler, const struct booking *booking, struct job_change change)
{
    log_info("%s: %s", booking->job_id, change.reason);
    return unless_overtaken(db_job_apply(scheduler->db, booking->job_id, booking->learner.attempt, &change));
}

static struct err *launch(struct scheduler *scheduler, struct arena *arena, const struct booking *booking)
{
    struct launch launch = { .booking = booking,
                             .framework = settings_framework(scheduler->settings, booking->framework),
                             .token = vault_token(&scheduler->vault, arena, booking->learner) };
    AUTO(err) err = launch.framework
                        ? scheduler->executor->ops->start(scheduler->executor, &launch)
                        : err_new(ERR_INVALID, "the server no longer has the framework '%s'", booking->framework);
    if (!err) {
        log_info("%s: started attempt %d", booking->job_id, booking->attempt_number);
        return NULL;
    }
    const char *reason = text_printable(arena, arena_printf(arena, "could not be started: %s", err->message));
    return end_attempt(scheduler, booking,
                       (struct job_change){ .event = ON_FAIL, .error_code = JOB_ERROR_LAUNCH, .reason = reason });
}

static struct err *lose(struct scheduler *scheduler, struct arena *arena, const struct booking *booking)
{
    struct job_change change = { .event = ON_LOSE, .reason = "its runner was lost, so it is queued again" };
    if (booking->attempts_lost + 1 >= RECONCILE_LOSSES_MAX && !booking->halt_requested)
        change = (struct job_change){
            .event = ON_FAIL,
            .error_code = JOB_ERROR_LOST,
            .reason = arena_printf(arena, "its runner was lost %d times; the server's runner.log may say why",
                                   RECONCILE_LOSSES_MAX),
        };
    return end_attempt(scheduler, booking, change);
}

static struct err *tend(struct scheduler *scheduler, struct arena *arena, const struct booking *booking,
                        const struct instance *instance)
{
    if (instance && instance->alive) {
        if (booking->halt_requested)
            log_err(scheduler->executor->ops->stop(scheduler->executor, booking->learner));
        return NULL;
    }
    if (!instance && booking->status == JOB_PENDING && !booking->halt_requested)
        return launch(scheduler, arena, booking);
    return lose(scheduler, arena, booking);
}

/* Removing comes first, so that what it frees is really free for what starts. */
static struct err *match_learners(struct scheduler *scheduler, struct arena *arena, const struct snapshot *snapshot,
                                  const struct instance *instances, size_t n_instances)
{
    const struct instance **running = ARENA_NEW(arena, const struct instance *, snapshot->n_bookings);
    for (const struct instance *instance = instances; instance < instances + n_instances; instance++) {
        size_t b = 0;
        while (b < snapshot->n_bookings && !job_same_learner(snapshot->bookings[b].learner, instance->learner))
            b++;
        if (b < snapshot->n_bookings)
            running[b] = instance;
        else
            log_err(scheduler->executor->ops->remove(scheduler->executor, instance->learner));
    }
    for (size_t b = 0; b < snapshot->n_bookings; b++)
        TRY(tend(scheduler, arena, &snapshot->bookings[b], running[b]));
    return NULL;
}

static struct err *act(struct db *db, const struct waiting_job *job, const struct decision *decision)
{
    if (decision->verdict == DECIDE_START)
        return db_job_place(db, job->id, decision->node->name);
    if (decision->verdict == DECIDE_WAIT)
        return text_equal(job->reason, decision->reason) ? NULL : db_explain_wait(db, job->id, decision->reason);
    struct job_change change = { .event = ON_FAIL, .error_code = JOB_ERROR_RESOURCES, .reason = decision->reason };
    return db_job_apply(db, job->id, 0, &change);
}

struct err *reconcile(struct scheduler *scheduler)
{
    AUTO(arena) arena = arena_new();
    struct executor *executor = scheduler->executor;
    struct snapshot snapshot;
    struct instance *instances;
    size_t n_instances;
    /* In this order: a runner that is seen dead before its attempt is seen live has died without reporting. */
    TRY(executor->ops->list(executor, arena, &instances, &n_instances));
    TRY(db_bookings(scheduler->db, arena, &snapshot.bookings, &snapshot.n_bookings));
    TRY(match_learners(scheduler, arena, &snapshot, instances, n_instances));

    TRY(executor->ops->nodes(executor, arena, &snapshot.nodes, &snapshot.n_nodes));
    TRY(db_waiting_jobs(scheduler->db, arena, &snapshot.waiting, &snapshot.n_waiting));
    const struct decision *decisions = policy_decide(&snapshot, arena);
    for (size_t i = 0; i < snapshot.n_waiting; i++)
        TRY(unless_overtaken(act(scheduler->db, &snapshot.waiting[i], &decisions[i])));
    return NULL;
}
