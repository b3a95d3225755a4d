#include "db/jobs.h"

#include <string.h>

#include "db/query.h"

#define JOB_COLUMNS \
    "id, owner, definition_bytes, status, error_code, reason, exit_code IS NOT NULL, exit_code, " \
    "(1000 * extract(epoch FROM submitted_at))::bigint, (1000 * extract(epoch FROM completed_at))::bigint, " \
    "(SELECT cards FROM attempts JOIN learners l ON l.attempt_id = attempts.id" \
    " WHERE job_id = jobs.id AND jobs.gpus > 0 AND status <> 'QUEUED' ORDER BY attempts.id DESC LIMIT 1), spec"

enum { PAGE_JOBS = 200 };

static struct err *read_job(struct row *row, struct arena *arena, struct job *job)
{
    job->id = row_text(row, arena);
    job->owner = row_text(row, arena);
    job->definition_bytes = row_int(row);
    job->status = job_status_named(row_text(row, arena));
    job->error_code = row_text(row, arena);
    job->reason = row_text(row, arena);
    job->exited = row_bool(row);
    job->exit_code = (int)row_int(row);
    job->submitted_ms = row_int(row);
    job->completed_ms = row_int(row);
    job->cards = row_cards(row, arena);
    const char *text = row_text(row, arena);
    json_auto_t *spec = NULL;
    TRY(json_parse(text, strlen(text), &spec));
    return job_spec_from_json(arena, spec, &job->spec);
}

struct err *db_job_add(struct db *db, const struct job *job)
{
    static const char sql[] =
        "WITH job AS ("
        "  INSERT INTO jobs (id, owner, spec, definition_bytes, learners, millicpus, memory_bytes, gpus, status)"
        "  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 'QUEUED') RETURNING id, status), "
        "logged AS (INSERT INTO job_events (job_id, event, status) SELECT id, 'submit', status FROM job) "
        "SELECT pg_notify('" CHANNEL_JOBS "', id) FROM job";
    AUTO(arena) scratch = arena_new();
    json_auto_t *json = job_spec_to_json(&job->spec);
    const char *spec = json_print(scratch, json);
    struct resources needs = job_needs(&job->spec);
    return db_execute(db, sql,
                      PARAMS(TEXT(job->id), TEXT(job->owner), TEXT(spec), INT(job->definition_bytes),
                             INT(MAX(job->spec.learners, 1)), INT(needs.millicpus), INT(needs.memory_bytes),
                             INT(needs.gpus)));
}

struct err *db_job_get(struct db *db, struct arena *arena, const char *id, const char *owner, struct job *job)
{
    static const char sql[] =
        "SELECT " JOB_COLUMNS " FROM jobs WHERE id = $1 AND owner = coalesce($2, owner) AND deleted_at IS NULL";
    AUTO_ROWS rows = NULL;
    if (job_id_is_plausible(id))
        TRY(db_query(db, &rows, sql, PARAMS(TEXT(id), TEXT(owner))));
    if (PQntuples(rows) == 0)
        return err_new(ERR_NOT_FOUND, "you have no job '%.80s'; `ffdl list` shows the ones that you have", id);
    return read_job(&(struct row){ .rows = rows }, arena, job);
}

struct err *db_job_list(struct db *db, struct arena *arena, const char *owner, int64_t from, struct job_page *page)
{
    static const char sql[] = "SELECT " JOB_COLUMNS ", serial FROM jobs "
                              "WHERE owner = $1 AND serial < $2 AND deleted_at IS NULL ORDER BY serial DESC LIMIT $3";
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(owner), INT(from), INT(PAGE_JOBS))));
    *page = (struct job_page){ 0 };
    for (int i = 0; i < PQntuples(rows); i++) {
        struct row row = { .rows = rows, .index = i };
        TRY(read_job(&row, arena, ARENA_PUSH(arena, page->jobs, page->count)));
        page->next = row_int(&row);
    }
    return NULL;
}

static struct err *hide(struct db *db, const char *id)
{
    static const char sql[] =
        "WITH job AS (UPDATE jobs SET deleted_at = now() WHERE id = $1 AND deleted_at IS NULL RETURNING id, status), "
        "logged AS (INSERT INTO job_events (job_id, event, status) SELECT id, 'delete', status FROM job) "
        "SELECT pg_notify('" CHANNEL_JOBS "', id) FROM job";
    TRY(db_execute(db, sql, PARAMS(TEXT(id))));
    /* A statement of its own, so that it sees an attempt that was placed while the first waited for the row. */
    return db_execute(
        db, "UPDATE attempts SET ended_at = now(), ended_by = 'delete' WHERE job_id = $1 AND ended_at IS NULL",
        PARAMS(TEXT(id)));
}

struct err *db_job_delete(struct db *db, const char *id)
{
    TRY(db_begin(db));
    return db_end(db, hide(db, id));
}

struct err *db_job_find_deleted(struct db *db, struct arena *arena, int64_t *after, const char **id)
{
    static const char sql[] =
        "SELECT id, serial FROM jobs WHERE deleted_at IS NOT NULL AND serial > $1 ORDER BY serial LIMIT 1";
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(INT(*after))));
    *id = NULL;
    if (PQntuples(rows) > 0) {
        struct row row = { .rows = rows };
        *id = row_text(&row, arena);
        *after = row_int(&row);
    }
    return NULL;
}

struct err *db_job_purge(struct db *db, const char *id)
{
    return db_execute(db, "DELETE FROM jobs WHERE id = $1 AND deleted_at IS NOT NULL", PARAMS(TEXT(id)));
}
