#include "db/moves.h"

#include "db/query.h"

struct standing {
    enum job_status status;
    bool halt_requested;
};

/* Holds the job's row until the transaction ends, so that of two racing writers the second sees what the first did. */
static struct err *lock_job(struct db *db, const char *id, struct standing *standing)
{
    static const char sql[] =
        "SELECT status, halt_requested FROM jobs WHERE id = $1 AND deleted_at IS NULL FOR NO KEY UPDATE";
    AUTO(arena) scratch = arena_new();
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(id))));
    if (PQntuples(rows) == 0)
        return err_new(ERR_NOT_FOUND, "job %s has been deleted", id);
    struct row row = { .rows = rows };
    standing->status = job_status_named(row_text(&row, scratch));
    standing->halt_requested = row_bool(&row);
    return NULL;
}

static struct err *check_live(struct db *db, const char *id, int64_t attempt)
{
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, "SELECT FROM attempts WHERE id = $1 AND job_id = $2 AND ended_at IS NULL",
                 PARAMS(INT(attempt), TEXT(id))));
    return PQntuples(rows) == 1 ? NULL : err_new(ERR_CONFLICT, "this attempt of job %s has ended", id);
}

static struct err *record(struct db *db, const char *id, enum job_status to, const struct job_change *change)
{
    static const char sql[] =
        "WITH job AS ("
        "  UPDATE jobs SET status = $2, halt_requested = halt_requested OR $3 = 'halt', reason = $4, error_code = $5,"
        "                  exit_code = CASE WHEN $6 THEN $7::integer END, completed_at = CASE WHEN $8 THEN now() END"
        "  WHERE id = $1 RETURNING id), "
        "logged AS (INSERT INTO job_events (job_id, event, status, reason) VALUES ($1, $3, $2, $4)), "
        "ended AS (UPDATE attempts SET ended_at = now(), ended_by = $3"
        "          WHERE job_id = $1 AND ended_at IS NULL AND ($8 OR $2 = 'QUEUED')) "
        "SELECT pg_notify('" CHANNEL_JOBS "', id) FROM job";
    bool final = job_is_final(to);
    /* Whoever reports an interruption does not know that it was asked for, and so gives the wrong reason. */
    const char *reason = to == JOB_HALTED && !change->error_code ? "halted by its owner" : change->reason;
    return db_execute(db, sql,
                      PARAMS(TEXT(id), TEXT(job_status_name(to)), TEXT(job_event_name(change->event)), TEXT(reason),
                             TEXT(final ? change->error_code : NULL), INT(final && change->exited),
                             INT(change->exit_code), INT(final)));
}

static struct err *apply(struct db *db, const char *id, int64_t attempt, const struct job_change *change)
{
    struct standing from = { 0 };
    TRY(lock_job(db, id, &from));
    if (attempt)
        TRY(check_live(db, id, attempt));
    enum job_status to = job_next(from.status, change->event, from.halt_requested);
    if (to == JOB_NONE)
        return err_new(ERR_CONFLICT, "job %s is %s, which refuses '%s'", id, job_status_name(from.status),
                       job_event_name(change->event));
    bool first_halt = change->event == ON_HALT && !from.halt_requested && !job_is_final(from.status);
    return to != from.status || first_halt ? record(db, id, to, change) : NULL;
}

struct err *db_job_apply(struct db *db, const char *id, int64_t attempt, const struct job_change *change)
{
    TRY(db_begin(db));
    return db_end(db, apply(db, id, attempt, change));
}

static struct err *place(struct db *db, const char *id, const char *node, struct cards cards)
{
    static const char sql[] = "WITH attempt AS ("
                              "  INSERT INTO attempts (job_id, number)"
                              "  SELECT $1, count(*) + 1 FROM attempts WHERE job_id = $1 RETURNING id), "
                              "learner AS ("
                              "  INSERT INTO learners (attempt_id, number, node, millicpus, memory_bytes, gpus, cards)"
                              "  SELECT attempt.id, generate_series(1, learners), $2, millicpus, memory_bytes, gpus, $3"
                              "  FROM attempt, jobs WHERE jobs.id = $1 RETURNING attempt_id, number, cards) "
                              "INSERT INTO card_holds (uuid, attempt_id, learner) "
                              "SELECT card->>'uuid', attempt_id, number FROM learner, jsonb_array_elements(cards) card";
    AUTO(arena) scratch = arena_new();
    TRY(apply(db, id, 0, &(struct job_change){ .event = ON_PLACE }));
    return db_execute(db, sql, PARAMS(TEXT(id), TEXT(node), param_cards(scratch, cards)));
}

struct err *db_job_place(struct db *db, const char *id, const char *node, struct cards cards)
{
    TRY(db_begin(db));
    return db_end(db, place(db, id, node, cards));
}
