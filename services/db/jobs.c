#include "db/jobs.h"

#include "db/deployments.h"
#include "db/job_row.h"
#include "db/quotas.h"
#include "job/member.h"

static struct err *add(struct db *db, const struct job *job, const struct idempotency *idempotency)
{
    static const char sql[] =
        "WITH job AS ("
        "  INSERT INTO jobs (id, owner, spec, definition_bytes, learners, millicpus, memory_bytes, gpus, status,"
        "                    idempotency_key, submission_digest, parent, replica)"
        "  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 'QUEUED', $9, $10, $11, $12)"
        "  ON CONFLICT (owner, idempotency_key) WHERE idempotency_key IS NOT NULL AND deleted_at IS NULL DO NOTHING"
        "  RETURNING id, status), "
        "logged AS (INSERT INTO job_events (job_id, event, status) SELECT id, 'submit', status FROM job) "
        "SELECT pg_notify('" CHANNEL_JOBS "', id) FROM job";
    AUTO(arena) scratch = arena_new();
    json_auto_t *json = job_spec_to_json(&job->spec);
    const char *spec = json_print(scratch, json);
    struct resources needs = member_of(&job->spec, 1).needs;
    AUTO_ROWS rows = NULL;
    TRY(job->replica ? NULL : db_quota_admit(db, job->owner));
    TRY(db_query(db, &rows, sql,
                 PARAMS(TEXT(job->id), TEXT(job->owner), TEXT(spec), INT(job->definition_bytes),
                        INT(member_count(&job->spec)), INT(needs.millicpus), INT(needs.memory_bytes), INT(needs.gpus),
                        TEXT(idempotency->key), TEXT(idempotency->digest), TEXT(job->parent), INT(job->replica))));
    return PQntuples(rows) > 0 ? NULL : err_new(ERR_CONFLICT, "another job has this idempotency key");
}

struct err *db_job_add(struct db *db, const struct job *job, const struct idempotency *idempotency)
{
    TRY(db_begin(db));
    return db_end(db, add(db, job, idempotency));
}

struct err *db_job_find_by_key(struct db *db, struct arena *arena, const char *owner, const char *key, const char **id,
                               const char **digest)
{
    static const char sql[] =
        "SELECT id, submission_digest FROM jobs WHERE owner = $1 AND idempotency_key = $2 AND deleted_at IS NULL";
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(owner), TEXT(key))));
    if (PQntuples(rows) == 0)
        return err_new(ERR_NOT_FOUND, "the job that had this idempotency key is gone; submit it again");
    struct row row = { .rows = rows };
    *id = row_text(&row, arena);
    *digest = row_text(&row, arena);
    return NULL;
}

struct err *db_job_get(struct db *db, struct arena *arena, const char *id, const char *owner, struct job *job)
{
    static const char sql[] =
        "SELECT " JOB_COLUMNS " FROM jobs WHERE id = $1 AND owner = coalesce($2, owner) AND deleted_at IS NULL";
    AUTO_ROWS rows = NULL;
    if (job_id_is_plausible(id))
        TRY(db_query_often(db, &rows, sql, PARAMS(TEXT(id), TEXT(owner))));
    if (PQntuples(rows) == 0)
        return err_new(ERR_NOT_FOUND, "you have no job '%.80s'; `ffdl list` shows the ones that you have", id);
    return row_job(&(struct row){ .rows = rows }, arena, job);
}

static struct err *hide(struct db *db, const char *id)
{
    static const char sql[] =
        "WITH job AS (UPDATE jobs SET deleted_at = now() WHERE id = $1 AND deleted_at IS NULL RETURNING id, status), "
        "logged AS (INSERT INTO job_events (job_id, event, status) SELECT id, 'delete', status FROM job) "
        "SELECT pg_notify('" CHANNEL_JOBS "', id) FROM job";
    /* A statement of its own, so that the others see what was placed or served while it waited for the row. */
    TRY(db_execute(db, "SELECT FROM jobs WHERE id = $1 FOR NO KEY UPDATE", PARAMS(TEXT(id))));
    TRY(db_deployment_spares(db, id));
    TRY(db_execute(db, sql, PARAMS(TEXT(id))));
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
