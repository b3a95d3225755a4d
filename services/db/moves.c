#include "db/moves.h"

#include "base/clock.h"
#include "db/deployments.h"
#include "db/hooks.h"
#include "db/job_row.h"
#include "db/learners.h"
#include "db/quotas.h"
#include "db/setbacks.h"
#include "job/gang.h"

#define SELECT_JOB "SELECT status, halt_requested, spec FROM jobs WHERE id = $1 AND deleted_at IS NULL"

static struct err *read_job(struct db *db, struct arena *arena, const char *sql, const char *id, struct gang *gang)
{
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(id))));
    if (PQntuples(rows) == 0)
        return err_new(ERR_NOT_FOUND, "job %s has been deleted", id);
    struct row row = { .rows = rows };
    struct manifest *spec = ARENA_NEW(arena, struct manifest, 1);
    gang->status = job_status_named(row_text(&row, arena));
    gang->halt_requested = row_bool(&row);
    gang->spec = spec;
    return row_spec(&row, arena, spec);
}

/* Holds the job's row until the transaction ends, so that of two racing writers the second sees what the first did. */
static struct err *lock_job(struct db *db, struct arena *arena, const char *id, struct gang *gang)
{
    return read_job(db, arena, SELECT_JOB " FOR NO KEY UPDATE", id, gang);
}

static struct err *record(struct db *db, const char *id, enum job_status to, const struct job_change *change)
{
    static const char sql[] =
        "WITH job AS ("
        "  UPDATE jobs SET status = $2, halt_requested = $3 = 'halt' OR halt_requested AND $3 <> 'resume',"
        "                  reason = $4, error_code = $5, exit_code = CASE WHEN $6 THEN $7::integer END,"
        "                  completed_at = CASE WHEN $8 THEN now() END,"
        "                  resumed_at = CASE WHEN $3 = 'resume' THEN now() ELSE resumed_at END,"
        "                  not_before = now() + nullif($9::integer, 0) * interval '1 s'"
        "  WHERE id = $1 RETURNING id), "
        "logged AS (INSERT INTO job_events (job_id, event, status, reason) VALUES ($1, $3, $2, $4)), "
        "ran AS (UPDATE attempts SET ran_at = now() WHERE job_id = $1 AND ended_at IS NULL AND $3 = 'run'), "
        "ended AS (UPDATE attempts SET ended_at = now(), ended_by = $3"
        "          WHERE job_id = $1 AND ended_at IS NULL AND ($8 OR $2 = 'QUEUED')) "
        "SELECT pg_notify('" CHANNEL_JOBS "', id) FROM job";
    bool final = job_is_final(to);
    /* Whoever reports an interruption does not know that it was asked for, and so gives the wrong reason. */
    bool by_owner = to == JOB_HALTED && !change->error_code && change->event != ON_PAUSE;
    const char *reason = by_owner ? "halted by its owner" : change->reason;
    return db_execute(db, sql,
                      PARAMS(TEXT(id), TEXT(job_status_name(to)), TEXT(job_event_name(change->event)), TEXT(reason),
                             TEXT(final ? change->error_code : NULL), INT(final && change->exited),
                             INT(change->exit_code), INT(final), INT(change->pause_seconds)));
}

static struct err *move(struct db *db, const char *id, const struct gang *from, const struct job_change *change)
{
    enum job_status to = job_next(from->status, change->event, from->halt_requested);
    if (to == JOB_NONE)
        return err_new(ERR_CONFLICT, "job %s is %s, which refuses '%s'", id, job_status_name(from->status),
                       job_event_name(change->event));
    bool first_halt = change->event == ON_HALT && !from->halt_requested && !job_is_final(from->status);
    return to != from->status || first_halt ? record(db, id, to, change) : NULL;
}

static struct err *apply(struct db *db, const char *id, const struct job_change *change)
{
    AUTO(arena) scratch = arena_new();
    struct gang gang = { 0 };
    TRY(lock_job(db, scratch, id, &gang));
    return move(db, id, &gang, change);
}

struct err *db_job_apply(struct db *db, const char *id, const struct job_change *change)
{
    TRY(db_begin(db));
    return db_end(db, apply(db, id, change));
}

static struct err *load_attempt(struct db *db, struct arena *arena, const char *id, int64_t attempt, struct gang *gang)
{
    static const char sql[] = "SELECT (SELECT " LEARNERS_COLUMN
                              " FROM learners l WHERE attempt_id = $1), stop_cause, stop_reason, number > 1 "
                              "FROM attempts WHERE id = $1 AND job_id = $2 AND ended_at IS NULL";
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(INT(attempt), TEXT(id))));
    if (PQntuples(rows) == 0)
        return err_new(ERR_CONFLICT, "this attempt of job %s has ended", id);
    struct row row = { .rows = rows };
    gang->learners = row_learners(&row, arena);
    gang->stop = stop_cause_named(row_text(&row, arena));
    gang->stop_reason = row_text(&row, arena);
    return row_bool(&row) ? db_setbacks(db, id, &gang->setbacks) : NULL;
}

struct err *db_outlook(struct db *db, struct arena *arena, const char *id, struct learner_id asker,
                       struct outlook *outlook)
{
    struct gang gang = { 0 };
    TRY(read_job(db, arena, SELECT_JOB, id, &gang));
    TRY(load_attempt(db, arena, id, asker.attempt, &gang));
    *outlook = (struct outlook){ gang.stop_reason, gang_goes_on(arena, &gang, asker.number) };
    return NULL;
}

static struct err *save_learner(struct db *db, struct learner_id id, const struct learner *learner)
{
    static const char sql[] = "UPDATE learners SET phase = $3, ending = $4, ended_ms = nullif($5::bigint, 0),"
                              "  exit_code = CASE WHEN $6 THEN $7::integer END, error_code = $8, reason = $9,"
                              "  cue = $10, cue_reason = $11 WHERE attempt_id = $1 AND number = $2";
    const struct job_change *end = &learner->end;
    return db_execute(db, sql,
                      PARAMS(INT(id.attempt), INT(id.number), TEXT(phase_name(learner->phase)),
                             TEXT(ending_name(end->ending)), INT(end->at_ms), INT(end->exited), INT(end->exit_code),
                             TEXT(end->error_code), TEXT(end->reason), TEXT(cue_name(learner->cue)),
                             TEXT(learner->why)));
}

static struct err *apply_to_learner(struct db *db, const char *id, struct learner_id learner, struct job_change change)
{
    AUTO(arena) scratch = arena_new();
    struct gang gang = { 0 };
    TRY(lock_job(db, scratch, id, &gang));
    TRY(load_attempt(db, scratch, id, learner.attempt, &gang));
    struct job_change for_job;
    change.at_ms = change.at_ms ?: clock_epoch_ms();
    TRY(gang_apply(scratch, &gang, learner.number, &change, &for_job));
    int count = member_count(gang.spec);
    bool news = false;
    for (int i = 0; i < count; i++) {
        news |= gang.cued[i];
        if (gang.cued[i] || i + 1 == learner.number)
            TRY(save_learner(db, (struct learner_id){ learner.attempt, i + 1 }, &gang.learners[i]));
    }
    if (count > 1 && (news || for_job.event)) /* the end of the attempt is a cue too */
        TRY(db_execute(db, "SELECT pg_notify('" CHANNEL_LOGS "', $1 || '" DB_CUES_SUFFIX "')", PARAMS(TEXT(id))));
    if (for_job.ending)
        TRY(db_setback_note(db, learner.attempt, &for_job, for_job.event == ON_FAIL));
    if (for_job.event == ON_SUCCEED && gang.spec->pauses) {
        for_job.event = ON_PAUSE;
        for_job.reason = "it has reached its rung, and goes on only if ASHA finds it among the best";
    }
    return for_job.event ? move(db, id, &gang, &for_job) : NULL;
}

struct err *db_learner_apply(struct db *db, const char *id, struct learner_id learner, const struct job_change *change)
{
    TRY(db_begin(db));
    return db_end(db, apply_to_learner(db, id, learner, *change));
}

static struct err *stop(struct db *db, const char *id, int64_t attempt, enum stop_cause cause, const char *reason)
{
    static const char sql[] = "UPDATE attempts SET stop_cause = $2, stop_reason = $3 WHERE id = $1"
                              "  AND (stop_cause IS NULL OR stop_cause <> $2 AND $2 = 'out_of_time') RETURNING id";
    AUTO(arena) scratch = arena_new();
    AUTO_ROWS rows = NULL;
    struct gang gang = { 0 };
    TRY(lock_job(db, scratch, id, &gang));
    TRY(load_attempt(db, scratch, id, attempt, &gang));
    TRY(db_query(db, &rows, sql, PARAMS(INT(attempt), TEXT(stop_cause_name(cause)), TEXT(reason))));
    return PQntuples(rows) == 0 ? NULL : record(db, id, gang.status, &(struct job_change){ ON_STOP, .reason = reason });
}

struct err *db_attempt_stop(struct db *db, const char *id, int64_t attempt, enum stop_cause cause, const char *reason)
{
    static const char *const usual[STOP_CAUSE_COUNT] = { [STOP_PREEMPTED] =
                                                             "it was preempted for a job of higher priority",
                                                         [STOP_DRAINED] = "its machine is being drained",
                                                         [STOP_OUT_OF_TIME] = "it reached its time limit" };
    TRY(db_begin(db));
    return db_end(db, stop(db, id, attempt, cause, reason ?: usual[cause]));
}

static struct err *check_resumable(struct db *db, const struct job *job)
{
    AUTO(arena) scratch = arena_new();
    struct gang gang = { 0 };
    TRY(lock_job(db, scratch, job->id, &gang));
    if (job->replica)
        return err_new(ERR_CONFLICT, "%s is a replica, which the deployment '%s' replaces by itself", job->id,
                       job->parent);
    TRY(db_deployment_spares(db, job->id));
    if (job_next(gang.status, ON_RESUME, gang.halt_requested))
        return db_quota_admit(db, job->owner);
    return err_new(ERR_CONFLICT, "only a halted or failed job can be resumed, and %s is %s; %s", job->id,
                   job_status_name(gang.status),
                   gang.status == JOB_COMPLETED ? "`ffdl rerun` runs it afresh" : "`ffdl wait` waits for its end");
}

struct err *db_job_may_resume(struct db *db, const struct job *job)
{
    TRY(db_begin(db));
    return db_end(db, check_resumable(db, job));
}

static struct err *resume(struct db *db, const struct job *job, const struct manifest *spec)
{
    AUTO(arena) scratch = arena_new();
    json_auto_t *limits = memory_check(json_pack("{sf ss sf ss sI}", "memory", spec->memory.value, "memory_unit",
                                                 size_unit_names[spec->memory.unit], "disk", spec->disk.value,
                                                 "disk_unit", size_unit_names[spec->disk.unit], "time_limit_seconds",
                                                 (json_int_t)spec->time_limit_seconds));
    TRY(check_resumable(db, job));
    TRY(db_execute(
        db, "UPDATE jobs SET spec = spec || $2::jsonb, memory_bytes = $3 WHERE id = $1",
        PARAMS(TEXT(job->id), TEXT(json_print(scratch, limits)), INT(member_of(spec, 1).needs.memory_bytes))));
    TRY(db_hooks_reopen(db, job->id));
    const char *reason = job->parent ? "resumed by its sweep" : "resumed by its owner";
    return record(db, job->id, JOB_QUEUED, &(struct job_change){ ON_RESUME, .reason = reason });
}

struct err *db_job_resume(struct db *db, const struct job *job, const struct manifest *spec)
{
    TRY(db_begin(db));
    return db_end(db, resume(db, job, spec));
}

static struct err *book(struct db *db, int64_t attempt, struct member member, const struct placement *placement)
{
    static const char sql[] =
        "WITH learner AS ("
        "  INSERT INTO learners (attempt_id, number, role, node, millicpus, memory_bytes, gpus, cards)"
        "  VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING attempt_id, number, cards) "
        "INSERT INTO card_holds (uuid, attempt_id, learner) "
        "SELECT card->>'uuid', attempt_id, number FROM learner, jsonb_array_elements(cards) card";
    AUTO(arena) scratch = arena_new();
    return db_execute(db, sql,
                      PARAMS(INT(attempt), INT(member.number), TEXT(role_names[member.role]), TEXT(placement->node),
                             INT(member.needs.millicpus), INT(member.needs.memory_bytes), INT(member.needs.gpus),
                             param_cards(scratch, placement->cards)));
}

static struct err *place(struct db *db, const char *id, const struct placement *placements)
{
    static const char sql[] =
        "INSERT INTO attempts (job_id, number) SELECT $1, count(*) + 1 FROM attempts WHERE job_id = $1 RETURNING id";
    AUTO(arena) scratch = arena_new();
    AUTO_ROWS rows = NULL;
    struct gang gang = { 0 };
    TRY(lock_job(db, scratch, id, &gang));
    TRY(move(db, id, &gang, &(struct job_change){ .event = ON_PLACE }));
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(id))));
    int64_t attempt = row_int(&(struct row){ .rows = rows });
    for (int i = 0; i < member_count(gang.spec); i++)
        TRY(book(db, attempt, member_of(gang.spec, i + 1), &placements[i]));
    return NULL;
}

struct err *db_job_place(struct db *db, const char *id, const struct placement *placements)
{
    TRY(db_begin(db));
    return db_end(db, place(db, id, placements));
}
