/* Queueing and halting a sweep's trials. */
#include "steering/turn.h"

#include <inttypes.h>

#include "db/jobs.h"
#include "db/moves.h"
#include "search/draw.h"

/* A secret is sealed for one job, so each trial needs a copy of its own. */
static struct err *open_spec(struct turn *turn, struct arena *arena, struct manifest *spec)
{
    const struct job *sweep = &turn->state->job;
    json_auto_t *json = job_spec_to_json(&sweep->spec);
    TRY(job_spec_from_json(arena, json, spec));
    return vault_unseal(turn->vault, arena, sweep->id, spec);
}

static const char *budget_of(const struct turn *turn, int rung)
{
    const struct rungs *rungs = &turn->sweep->rungs;
    return rungs->variable ? arena_printf(turn->arena, " %s=%" PRId64, rungs->variable, rungs_budget(rungs, rung)) : "";
}

static struct err *start(struct turn *turn)
{
    AUTO(arena) scratch = arena_new();
    const struct job *sweep = &turn->state->job;
    const int number = turn->state->trials.count + 1;
    struct manifest spec;
    AUTO(err) unreadable = open_spec(turn, scratch, &spec);
    if (unreadable) {
        steer_give_up(turn, "%s", unreadable->message);
        return NULL;
    }
    spec = draw_spec(scratch, &spec, number);
    struct job job = { .id = job_new_id(turn->arena, spec.name),
                       .owner = sweep->owner,
                       .parent = sweep->id,
                       .spec = spec,
                       .definition_bytes = sweep->definition_bytes };
    vault_seal(turn->vault, scratch, job.id, &job.spec);
    json_auto_t *all = job_hyperparams_to_json(&job.spec), *drawn = json_object();
    AUTO_BUF words = { 0 };
    for (size_t i = 0; i < turn->sweep->space.count; i++) {
        const char *name = turn->sweep->space.dimensions[i].name;
        json_object_set(drawn, name, json_object_get(all, name));
        buf_printf(&words, " %s=%s", name, variable_named(job.spec.hyperparams, name)->value);
    }
    TRY(db_trial_add(turn->db, turn->state, &job, drawn));
    steer_say(turn, "Trial %d is %s, with%s%s", number, job.id, buf_text(&words), budget_of(turn, 0));
    return NULL;
}

/* With the sweep's own limits, which its owner may have changed when resuming it. */
static struct err *requeue_job(struct turn *turn, const char *id, int rung)
{
    AUTO(arena) scratch = arena_new();
    const struct manifest *terms = &turn->state->job.spec;
    struct job job;
    TRY(db_job_get(turn->db, scratch, id, NULL, &job));
    job.spec.memory = terms->memory;
    job.spec.disk = terms->disk;
    job.spec.time_limit_seconds = terms->time_limit_seconds;
    draw_set_rung(scratch, &turn->sweep->rungs, rung, &job.spec);
    return db_trial_requeue(turn->db, &job);
}

static struct err *requeue(struct turn *turn, struct trial *trial, int rung)
{
    struct trial_facts *facts = facts_of(turn, trial);
    AUTO(err) err = requeue_job(turn, facts->job_id, rung);
    if (err_is(err, ERR_CONFLICT) || err_is(err, ERR_NOT_FOUND)) { /* it is being served, or has just been deleted */
        trial->state = TRIAL_HALTED;
        steer_say(turn, "Trial %d cannot go on: %s", trial->number, err->message);
        return db_trial_save(turn->db, turn->state, trial);
    }
    TRY(TAKE(err));
    if (rung > trial->rung)
        facts->stale_records = facts->records;
    trial->state = TRIAL_RUNNING;
    trial->rung = rung;
    if (turn->sweep->rungs.variable)
        trial->n_results = rung;
    steer_say(turn, "Trial %d goes on%s%s", trial->number, turn->sweep->rungs.variable ? ", with" : "",
              budget_of(turn, rung));
    return db_trial_save(turn->db, turn->state, trial);
}

struct err *steer_advance(struct turn *turn, bool *over)
{
    while (!turn->state->verdict) {
        const struct search_move move = search_next(turn->sweep, turn->state->trials);
        *over = move.kind == SEARCH_END;
        if (move.kind == SEARCH_WAIT || move.kind == SEARCH_END)
            return NULL;
        AUTO(err) err = move.kind == SEARCH_START
                            ? start(turn)
                            : requeue(turn, move.trial, move.trial->rung + (move.kind == SEARCH_PROMOTE));
        if (err_is(err, ERR_INVALID)) {
            turn->obstacle = "the next waits, since you have as many jobs queued as your quota allows";
            turn->state->restless = true;
            return NULL;
        }
        TRY(TAKE(err));
    }
    return NULL;
}

struct err *steer_wind_down(struct turn *turn, bool *over)
{
    const struct trials trials = turn->state->trials;
    const struct job_change halt = { ON_HALT, .reason = "halting with its sweep" };
    for (struct trial *trial = trials.items; trial < trials.items + trials.count; trial++)
        if (trial_is_live(trial)) {
            TRY(err_ignore(ERR_NOT_FOUND, db_job_apply(turn->db, facts_of(turn, trial)->job_id, &halt)));
        } else if (trial->state == TRIAL_DUE) {
            trial->state = TRIAL_HALTED;
            TRY(db_trial_save(turn->db, turn->state, trial));
        }
    *over = trials_live(trials) == 0;
    return NULL;
}
