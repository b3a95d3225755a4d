#include "steering/turn.h"

#include <inttypes.h>

#include "base/text.h"
#include "db/moves.h"
#include "db/sweeps.h"
#include "job/sweep.h"
#include "joblog/joblog.h"

void steer_say(struct turn *turn, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_printf(&turn->log, "%s\n", text_printable(turn->arena, arena_vprintf(turn->arena, format, args)));
    va_end(args);
}

void steer_give_up(struct turn *turn, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!turn->state->verdict)
        turn->state->verdict = text_printable(turn->arena, arena_vprintf(turn->arena, format, args));
    va_end(args);
}

static struct err *write_log(struct turn *turn)
{
    const struct learner_id log = { turn->state->attempt, joblog_of_job(&turn->state->job.spec) };
    for (size_t sent = 0; sent < turn->log.length; sent += JOB_LOG_CHUNK_MAX) {
        const struct buf chunk = { turn->log.data + sent, .length = MIN(turn->log.length - sent, JOB_LOG_CHUNK_MAX) };
        const struct log_addition addition = { .offset = turn->state->log_bytes, .bytes = &chunk };
        TRY(db_log_append(turn->db, log, &addition, &turn->state->log_bytes));
    }
    return NULL;
}

static void introduce(struct turn *turn)
{
    const struct sweep *sweep = turn->sweep;
    steer_say(turn, "%s %s by %s search: %d trial%s, %d at once",
              sweep->goal == SWEEP_MAXIMIZE ? "Maximizing" : "Minimizing", sweep->metric,
              sweep->method == SWEEP_ASHA ? "ASHA" : sweep_method_names[sweep->method], sweep->trials,
              sweep->trials == 1 ? "" : "s", MIN(sweep->parallel, sweep->trials));
}

static const char *describe(const struct turn *turn, const json_t *standing)
{
    const json_t *best = json_object_get(standing, "best");
    const int64_t failed = json_member_int(standing, "failed");
    AUTO_BUF line = { 0 };
    buf_printf(&line, "%" PRId64 " of %d trials ended", json_member_int(standing, "ended"), turn->sweep->trials);
    if (failed > 0)
        buf_printf(&line, " (%" PRId64 " failed)", failed);
    if (best)
        buf_printf(&line, "; the best is trial %" PRId64 ", with %s %g", json_member_int(best, "number"),
                   turn->sweep->metric, json_member_number(best, "value"));
    if (turn->obstacle)
        buf_printf(&line, "; %s", turn->obstacle);
    return text_printable(turn->arena, buf_text(&line));
}

static struct err *apply(struct turn *turn, struct job_change change)
{
    return db_job_apply(turn->db, turn->state->job.id, &change);
}

/* The log goes first, since that of an attempt which has ended takes no more. */
static struct err *conclude(struct turn *turn, const json_t *standing)
{
    struct sweep_state *state = turn->state;
    const char *summary = describe(turn, standing);
    if (!state->halt_requested && !json_object_get(standing, "best"))
        steer_give_up(turn, "no trial ended with a finite %s%s%s", turn->sweep->metric,
                      state->streak.failure ? "; the last to fail: " : "", state->streak.failure ?: "");
    steer_say(turn, "%s: %s",
              state->verdict          ? "Failed"
              : state->halt_requested ? "Halted"
                                      : "Done",
              state->verdict ?: summary);
    TRY(write_log(turn));
    if (state->verdict)
        return apply(turn, (struct job_change){ ON_FAIL, JOB_ERROR_SWEEP, .reason = state->verdict });
    if (state->halt_requested)
        return apply(turn, (struct job_change){ .event = ON_INTERRUPT });
    TRY(apply(turn, (struct job_change){ .event = ON_STORE }));
    return apply(turn, (struct job_change){ ON_SUCCEED, .reason = summary });
}

/* Else a user who may no longer submit would go on getting jobs. */
static struct err *halt_for_disabled_owner(struct turn *turn)
{
    if (!turn->state->owner_disabled || turn->state->halt_requested)
        return NULL;
    turn->state->halt_requested = true;
    steer_say(turn, "Halting, because its owner's login has been disabled");
    return apply(turn, (struct job_change){ ON_HALT, .reason = "halting" });
}

static struct err *take_turn(struct sweep_state *state, void *context)
{
    struct turn *turn = context;
    turn->state = state;
    turn->sweep = state->job.spec.sweep;
    if (state->log_bytes == 0)
        introduce(turn);
    TRY(halt_for_disabled_owner(turn));
    TRY(steer_watch(turn));
    state->restless = false;
    bool over = false;
    if (!state->halt_requested && !state->verdict)
        TRY(steer_advance(turn, &over));
    if (state->halt_requested || state->verdict)
        TRY(steer_wind_down(turn, &over));
    json_auto_t *standing = NULL;
    TRY(db_sweep_standing(turn->db, &state->job, &standing));
    if (over)
        return conclude(turn, standing);
    if (!state->halt_requested)
        TRY(db_sweep_explain(turn->db, state->job.id, state->verdict ?: describe(turn, standing)));
    return write_log(turn);
}

struct err *steer_sweep(struct db *db, const struct vault *vault, const char *sweep_id)
{
    AUTO(arena) arena = arena_new();
    struct turn turn = { db, arena, .vault = vault };
    struct err *err = db_sweep_take_turn(db, arena, sweep_id, take_turn, &turn);
    buf_release(&turn.log);
    return err;
}
