#include "db/trials.h"

#include <stdlib.h>

#include "base/text.h"
#include "db/job_row.h"
#include "db/jobs.h"
#include "db/moves.h"

struct err *db_sweeps_due(struct db *db, struct arena *arena, const char ***ids, bool *any_under_way)
{
    static const char sql[] =
        "SELECT s.id, restless OR halt_requested OR disabled OR EXISTS ("
        "  SELECT FROM trials t LEFT JOIN jobs j ON j.id = t.job_id LEFT JOIN metric_logs m ON m.job_id = t.job_id"
        "  WHERE sweep_id = s.id AND state IN ('running', 'stopping')"
        "    AND (j.id IS NULL OR coalesce(j.completed_at, j.deleted_at) IS NOT NULL OR m.records <> t.records"
        "         OR expects AND j.running_since <= now() - $1::integer * interval '1 ms')) "
        "FROM attempts a JOIN sweeps s ON s.id = a.job_id JOIN jobs ON jobs.id = s.id JOIN users ON name = owner "
        "WHERE a.ended_at IS NULL ORDER BY a.id";
    AUTO_ROWS rows = NULL;
    TRY(db_query_often(db, &rows, sql, PARAMS(INT(DB_TRIAL_SILENCE_MS))));
    const char **next = *ids = ARENA_NEW(arena, const char *, PQntuples(rows) + 1);
    for (int i = 0; i < PQntuples(rows); i++) {
        struct row row = { .rows = rows, .index = i };
        const char *id = row_text(&row, arena);
        if (row_bool(&row))
            *next++ = id;
    }
    *any_under_way = PQntuples(rows) > 0;
    return NULL;
}

/* The next of `trials`, empty. */
static struct trial *push_trial(struct sweep_state *sweep)
{
    struct trial *trial = &sweep->trials.items[sweep->trials.count++];
    trial->number = sweep->trials.count;
    return trial;
}

static void read_trial(struct row row, struct arena *arena, struct trial *trial, struct trial_facts *facts)
{
    const char *state = row_text(&row, arena);
    while (trial->state < TRIAL_DELETED && !text_equal(trial_state_names[trial->state], state))
        trial->state++;
    trial->rung = (int)row_int(&row);
    for (char *rest = (char *)row_text(&row, arena); *rest;)
        trial->results[trial->n_results++] = strtod(rest, &rest);
    facts->job_id = row_text(&row, arena);
    facts->status = job_status_named(row_text(&row, arena));
    facts->halt_requested = row_bool(&row);
    facts->reason = row_text(&row, arena);
    facts->running_ms = row_int(&row);
    facts->records = row_int(&row);
    facts->records_read = row_int(&row);
    facts->has_value = row_bool(&row);
    facts->value = row_double(&row);
    facts->step = row_int(&row);
    facts->trained = row_int(&row);
    facts->remark = row_text(&row, arena);
    facts->retried = row_bool(&row);
    facts->stale_records = row_int(&row);
}

static struct err *load_trials(struct db *db, struct arena *arena, struct sweep_state *sweep)
{
    /* clang-format off */
    static const char sql[] =
        "SELECT state, rung, array_to_string(results, ' '), t.job_id, status, halt_requested, reason, "
                EPOCH_MS("now() - running_since") ", m.records, t.records, value IS NOT NULL, value, step, trained,"
        "       remark, retried, stale "
        "FROM trials t LEFT JOIN jobs j ON j.id = t.job_id AND j.deleted_at IS NULL "
        "LEFT JOIN metric_logs m ON m.job_id = j.id WHERE sweep_id = $1 ORDER BY number";
    /* clang-format on */
    const int room = sweep->job.spec.sweep->trials, rungs = rungs_count(&sweep->job.spec.sweep->rungs);
    sweep->trials.items = ARENA_NEW(arena, struct trial, room);
    sweep->facts = ARENA_NEW(arena, struct trial_facts, room);
    for (int i = 0; i < room; i++)
        sweep->trials.items[i].results = ARENA_NEW(arena, double, rungs);
    AUTO_ROWS rows = NULL;
    TRY(db_query_often(db, &rows, sql, PARAMS(TEXT(sweep->job.id))));
    for (int i = 0; i < PQntuples(rows); i++)
        read_trial((struct row){ .rows = rows, .index = i }, arena, push_trial(sweep), &sweep->facts[i]);
    return NULL;
}

/* Leaves its `attempt` 0 if it has ended. */
static struct err *load_sweep(struct db *db, struct arena *arena, const char *id, struct sweep_state *sweep)
{
    static const char sql[] =
        "SELECT halt_requested, disabled, a.id, (SELECT bytes FROM log_parts WHERE attempt_id = a.id),"
        "       restless, expects, failure, failures, verdict "
        "FROM sweeps s JOIN jobs USING (id) JOIN users ON name = owner JOIN attempts a ON a.job_id = s.id "
        "WHERE s.id = $1 AND a.ended_at IS NULL";
    AUTO_ROWS rows = NULL;
    /* A statement of its own, so that the next sees all that was done while it waited. */
    TRY(db_execute(db, "SELECT FROM jobs WHERE id = $1 FOR NO KEY UPDATE", PARAMS(TEXT(id))));
    TRY(db_query_often(db, &rows, sql, PARAMS(TEXT(id))));
    if (PQntuples(rows) == 0)
        return NULL;
    struct row row = { .rows = rows };
    sweep->halt_requested = row_bool(&row);
    sweep->owner_disabled = row_bool(&row);
    sweep->attempt = row_int(&row);
    sweep->log_bytes = row_int(&row);
    sweep->restless = row_bool(&row);
    sweep->expects = row_bool(&row);
    sweep->streak.failure = row_text(&row, arena);
    sweep->streak.count = (int)row_int(&row);
    sweep->verdict = row_text(&row, arena);
    TRY(db_job_get(db, arena, id, NULL, &sweep->job));
    return load_trials(db, arena, sweep);
}

static struct err *take_turn(struct db *db, struct arena *arena, const char *id, sweep_turn *turn, void *context)
{
    static const char sql[] =
        "UPDATE sweeps SET (restless, expects, failure, failures, verdict) = ($2, $3, $4, $5, $6) WHERE id = $1";
    struct sweep_state sweep = { 0 };
    TRY(load_sweep(db, arena, id, &sweep));
    if (!sweep.attempt)
        return NULL;
    TRY(turn(&sweep, context));
    return db_execute(db, sql,
                      PARAMS(TEXT(id), INT(sweep.restless), INT(sweep.expects), TEXT(sweep.streak.failure),
                             INT(sweep.streak.count), TEXT(sweep.verdict)));
}

struct err *db_sweep_take_turn(struct db *db, struct arena *arena, const char *id, sweep_turn *turn, void *context)
{
    TRY(db_begin(db));
    return db_end(db, take_turn(db, arena, id, turn, context));
}

struct err *db_trial_add(struct db *db, struct sweep_state *sweep, const struct job *job, const json_t *hyperparams)
{
    static const char sql[] = "INSERT INTO trials (sweep_id, number, job_id, hyperparams) VALUES ($1, $2, $3, $4)";
    AUTO(arena) scratch = arena_new();
    TRY(db_job_add(db, job, &(struct idempotency){ 0 }));
    sweep->facts[sweep->trials.count] = (struct trial_facts){ .job_id = job->id, .status = JOB_QUEUED };
    const int number = push_trial(sweep)->number;
    return db_execute(db, sql,
                      PARAMS(TEXT(sweep->job.id), INT(number), TEXT(job->id), TEXT(json_print(scratch, hyperparams))));
}

struct err *db_trial_requeue(struct db *db, const struct job *job)
{
    AUTO(arena) scratch = arena_new();
    json_auto_t *spec = job_spec_to_json(&job->spec);
    TRY(db_job_resume(db, job, &job->spec));
    return db_execute(db, "UPDATE jobs SET spec = $2 WHERE id = $1",
                      PARAMS(TEXT(job->id), TEXT(json_print(scratch, spec))));
}

struct err *db_trial_save(struct db *db, const struct sweep_state *sweep, const struct trial *trial)
{
    static const char sql[] =
        "UPDATE trials SET state = $3, rung = $4, results = string_to_array($5, ' ')::float8[], records = $6,"
        "  value = $7, step = nullif($8::bigint, 0), trained = $9, remark = $10, stale = $11 "
        "WHERE sweep_id = $1 AND number = $2";
    const struct trial_facts *facts = &sweep->facts[trial->number - 1];
    AUTO(arena) scratch = arena_new();
    AUTO_BUF results = { 0 };
    for (int i = 0; i < trial->n_results; i++)
        buf_printf(&results, "%s%.17g", i > 0 ? " " : "", trial->results[i]);
    return db_execute(db, sql,
                      PARAMS(TEXT(sweep->job.id), INT(trial->number), TEXT(trial_state_names[trial->state]),
                             INT(trial->rung), TEXT(buf_text(&results)), INT(facts->records_read),
                             TEXT(facts->has_value ? arena_printf(scratch, "%.17g", facts->value) : NULL),
                             INT(facts->step), INT(facts->trained), TEXT(facts->remark), INT(facts->stale_records)));
}

struct err *db_trial_stretches(struct db *db, struct arena *arena, const char *job_id, struct stretch **stretches,
                               size_t *count)
{
    static const char sql[] =
        "SELECT min(steps[1]), max(steps[cardinality(steps)]) "
        "FROM metric_logs l JOIN metric_groups g ON g.log_id = l.id JOIN metric_spans ON group_id = g.id "
        "WHERE job_id = $1 AND steps[1] >= 0 GROUP BY attempt ORDER BY attempt";
    AUTO_ROWS rows = NULL;
    TRY(db_query_often(db, &rows, sql, PARAMS(TEXT(job_id))));
    *count = PQntuples(rows);
    *stretches = ARENA_NEW(arena, struct stretch, *count);
    for (int i = 0; i < PQntuples(rows); i++) {
        struct row row = { .rows = rows, .index = i };
        (*stretches)[i].first = row_int(&row);
        (*stretches)[i].last = row_int(&row);
    }
    return NULL;
}

struct err *db_trial_explain(struct db *db, const char *job_id, const char *reason)
{
    static const char sql[] =
        "WITH job AS (UPDATE jobs SET reason = $2 WHERE id = $1) "
        "UPDATE job_events SET reason = $2 WHERE id = (SELECT max(id) FROM job_events WHERE job_id = $1)";
    return db_execute(db, sql, PARAMS(TEXT(job_id), TEXT(reason)));
}

struct err *db_sweep_explain(struct db *db, const char *id, const char *reason)
{
    return db_execute(db, "UPDATE jobs SET reason = $2 WHERE id = $1 AND reason IS DISTINCT FROM $2",
                      PARAMS(TEXT(id), TEXT(reason)));
}

struct err *db_sweep_cite(struct db *db, const struct sweep_state *sweep, const char *const *lines)
{
    AUTO(arena) scratch = arena_new();
    json_auto_t *json = json_texts(lines);
    return db_execute(db, "UPDATE attempts SET cause = $2, cause_lines = $3 WHERE id = $1",
                      PARAMS(INT(sweep->attempt), TEXT(ending_name(ENDING_FAILURE)), TEXT(json_print(scratch, json))));
}
