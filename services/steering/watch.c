/* What has become of a sweep's trials since its last turn. */
#include "steering/turn.h"

#include <inttypes.h>
#include <math.h>

#include "db/moves.h"
#include "db/setbacks.h"
#include "job/sweep.h"
#include "steering/gauge.h"

enum { SILENT_TRIALS = 2 }; /* that must end without the metric, so that one which has nothing to do ends no sweep */

static bool any_has_reported(const struct turn *turn)
{
    for (int i = 0; i < turn->state->trials.count; i++)
        if (turn->state->facts[i].has_value)
            return true;
    return false;
}

static bool any_has_worked(struct trials trials)
{
    for (int i = 0; i < trials.count; i++)
        if (trials.items[i].state == TRIAL_COMPLETED || trials.items[i].state == TRIAL_STOPPED)
            return true;
    return false;
}

static const char *result_of(const struct turn *turn, const struct trial_facts *facts)
{
    const char *step = facts->step ? arena_printf(turn->arena, " at step %" PRId64, facts->step) : "";
    return arena_printf(turn->arena, "%s %g%s", turn->sweep->metric, facts->value, step);
}

/* For rungs that are steps of the metric. A trial that has passed several since the last turn is judged at the last. */
static struct err *pass_rungs(struct turn *turn, struct trial *trial, const struct gauge *gauge)
{
    const struct rungs *rungs = &turn->sweep->rungs;
    const int before = trial->n_results;
    for (bool reached = true; reached && trial->n_results < rungs_count(rungs) - 1; trial->n_results += reached)
        TRY(gauge_at(turn->db, gauge, rungs_budget(rungs, trial->n_results), &reached,
                     &trial->results[trial->n_results]));
    const struct trial_facts *facts = facts_of(turn, trial);
    if (trial->n_results == before || facts->status != JOB_PROCESSING ||
        !search_stops(turn->sweep, turn->state->trials, trial))
        return NULL;
    trial->state = TRIAL_STOPPING;
    trial->rung = trial->n_results - 1;
    return db_job_apply(turn->db, facts->job_id, &(struct job_change){ ON_HALT, .reason = "ASHA is stopping it" });
}

static struct err *read_metric(struct turn *turn, struct trial *trial, const struct gauge *gauge)
{
    struct trial_facts *facts = facts_of(turn, trial);
    facts->records_read = facts->records;
    if (gauge->ambiguous)
        steer_give_up(turn, "trial %d " SWEEP_NOT_REPORTED " one %s, but several: %s", trial->number,
                      turn->sweep->metric, gauge->names);
    if (!gauge->curve || gauge->ambiguous)
        return NULL;
    struct point latest;
    TRY(gauge_latest(turn->db, gauge, &latest));
    turn->state->expects = false;
    facts->has_value = true;
    facts->value = latest.value;
    facts->step = latest.step;
    const bool stops_by_step = turn->sweep->method == SWEEP_ASHA && !turn->sweep->rungs.variable;
    return stops_by_step && trial->state == TRIAL_RUNNING ? pass_rungs(turn, trial, gauge) : NULL;
}

static void note_silence(struct turn *turn, const struct trial *trial, const struct gauge *gauge)
{
    turn->obstacle = arena_printf(turn->arena, "no trial has reported %s yet, and trial %d has reported %s",
                                  turn->sweep->metric, trial->number, gauge->names);
    if (turn->state->expects)
        steer_say(turn, "Warning: %s", turn->obstacle);
    turn->state->expects = false;
}

static void enter_result(const struct turn *turn, struct trial *trial, double result)
{
    if (!turn->sweep->rungs.variable)
        return;
    trial->results[trial->rung] = result;
    trial->n_results = trial->rung + 1;
}

/* One that was tried again does not count twice, so that resuming a sweep always takes it further. */
static struct err *fail(struct turn *turn, struct trial *trial, const char *failure, const char *const *lines)
{
    struct sweep_state *state = turn->state;
    trial->state = TRIAL_FAILED;
    enter_result(turn, trial, NAN);
    steer_say(turn, "Trial %d failed: %s", trial->number, failure);
    if (state->verdict)
        return NULL;
    if (!facts_of(turn, trial)->retried)
        state->streak = streak_after(state->streak, failure, any_has_worked(state->trials));
    const bool silent = facts_of(turn, trial)->remark && !any_has_reported(turn);
    if (state->streak.count >= MIN(turn->sweep->max_failures, silent ? SILENT_TRIALS : INT32_MAX))
        steer_give_up(turn, "%d trial%s failed in the same way, the last being trial %d: %s", state->streak.count,
                      state->streak.count == 1 ? "" : "s in a row", trial->number, failure);
    return db_sweep_cite(turn->db, state, lines);
}

static struct err *settle_failure(struct turn *turn, struct trial *trial)
{
    const struct trial_facts *facts = facts_of(turn, trial);
    struct evidence evidence;
    TRY(db_evidence(turn->db, turn->arena, facts->job_id, &evidence));
    const char *last = NULL;
    for (const char *const *line = evidence.lines; *line; line++)
        last = *line;
    const char *reason = facts->reason ?: "for no known reason";
    return fail(turn, trial, last ? arena_printf(turn->arena, "%s: %s", reason, last) : reason, evidence.lines);
}

static struct err *settle_success(struct turn *turn, struct trial *trial, const struct gauge *gauge)
{
    struct trial_facts *facts = facts_of(turn, trial);
    if (!gauge->curve || gauge->ambiguous) {
        facts->remark =
            arena_printf(turn->arena, "it " SWEEP_NOT_REPORTED " %s%s%s; it reported %s",
                         gauge->ambiguous ? "one " : "", turn->sweep->metric,
                         trial->rung > 0 && turn->sweep->rungs.variable ? " after its promotion" : "", gauge->names);
        return fail(turn, trial, facts->remark, (const char *[]){ NULL });
    }
    trial->state = facts->status == JOB_COMPLETED ? TRIAL_COMPLETED : TRIAL_STOPPED;
    enter_result(turn, trial, facts->value);
    turn->state->streak = (struct streak){ 0 };
    steer_say(turn, "Trial %d %s, with %s", trial->number,
              trial->state == TRIAL_COMPLETED ? "completed" : "reached its rung", result_of(turn, facts));
    return NULL;
}

static struct err *settle_stop(struct turn *turn, struct trial *trial)
{
    const struct trial_facts *facts = facts_of(turn, trial);
    const struct rungs *rungs = &turn->sweep->rungs;
    const char *why = arena_printf(turn->arena, "stopped by ASHA, since at step %" PRId64 " it was not among the best",
                                   rungs_budget(rungs, trial->rung));
    trial->state = TRIAL_STOPPED;
    turn->state->streak = (struct streak){ 0 };
    steer_say(turn, "Trial %d was stopped, with %s", trial->number, result_of(turn, facts));
    return db_trial_explain(turn->db, facts->job_id, why);
}

/* A job that is HALTED though nobody asked for that has paused at its rung. */
static struct err *settle(struct turn *turn, struct trial *trial, const struct gauge *gauge)
{
    struct trial_facts *facts = facts_of(turn, trial);
    struct stretch *stretches;
    size_t count;
    TRY(db_trial_stretches(turn->db, turn->arena, facts->job_id, &stretches, &count));
    facts->trained = steps_trained(stretches, count);
    if (facts->status == JOB_FAILED)
        return settle_failure(turn, trial);
    if (facts->status == JOB_COMPLETED || !facts->halt_requested)
        return settle_success(turn, trial, gauge);
    if (trial->state == TRIAL_STOPPING)
        return settle_stop(turn, trial);
    trial->state = TRIAL_HALTED;
    steer_say(turn, "Trial %d was halted", trial->number);
    return NULL;
}

/* Its status was read before its metrics are, so one that has ended is not judged by only some of them. */
static struct err *watch(struct turn *turn, struct trial *trial)
{
    const struct trial_facts *facts = facts_of(turn, trial);
    const bool ended = job_is_final(facts->status);
    const bool overdue = facts->running_ms >= DB_TRIAL_SILENCE_MS && !any_has_reported(turn);
    if (!ended && !overdue && facts->records == facts->records_read)
        return NULL;
    struct gauge gauge;
    TRY(gauge_find(turn->db, turn->arena, facts->job_id, turn->sweep->metric, facts->stale_records, &gauge));
    TRY(read_metric(turn, trial, &gauge));
    if (ended)
        TRY(settle(turn, trial, &gauge));
    if ((overdue || facts->remark) && !any_has_reported(turn))
        note_silence(turn, trial, &gauge);
    return db_trial_save(turn->db, turn->state, trial);
}

struct err *steer_watch(struct turn *turn)
{
    const struct trials trials = turn->state->trials;
    for (struct trial *trial = trials.items; trial < trials.items + trials.count; trial++)
        if (facts_of(turn, trial)->status == JOB_NONE && trial->state != TRIAL_DELETED) {
            trial->state = TRIAL_DELETED;
            steer_say(turn, "Trial %d was deleted", trial->number);
            TRY(db_trial_save(turn->db, turn->state, trial));
        } else if (trial_is_live(trial)) {
            TRY(watch(turn, trial));
        }
    return NULL;
}
