#include "db/replicas.h"

#include "base/text.h"
#include "db/deployments.h"
#include "db/job_row.h"
#include "db/jobs.h"
#include "db/moves.h"
#include "job/packing.h"

static struct err *add(struct db *db, const struct deployment *deployment, const struct step *step)
{
    static const char sql[] = "WITH paused AS (UPDATE jobs SET not_before = to_timestamp($4::bigint / 1000.0)"
                              "                WHERE id = $1 AND $4::bigint > 0) "
                              "INSERT INTO replicas (job_id, revision_id, setbacks) VALUES ($1, $2, $3)";
    AUTO(arena) scratch = arena_new();
    AUTO_ROWS held = NULL;
    TRY(db_query(db, &held, "SELECT FROM deployments WHERE id = $1 FOR KEY SHARE", PARAMS(INT(deployment->id))));
    if (PQntuples(held) == 0)
        return NULL;
    const struct job job = deployment_new_replica(scratch, deployment, step->revision);
    TRY(db_job_add(db, &job, &(struct idempotency){ 0 }));
    return db_execute(db, sql,
                      PARAMS(TEXT(job.id), INT(step->revision->id), INT(step->setbacks), INT(step->not_before_ms)));
}

struct err *db_rollout_step(struct db *db, const struct deployment *deployment, const struct step *step)
{
    switch (step->kind) {
    case STEP_GIVE_UP: /* unless another replica has become ready meanwhile, and may have displaced the old ones */
        return db_execute(db, "UPDATE revisions SET failure = $2 WHERE id = $1 AND ready_at IS NULL",
                          PARAMS(INT(step->revision->id), TEXT(step->replica->reason ?: "it failed")));
    case STEP_HALT:
        return db_job_apply(db, step->replica->id, &(struct job_change){ ON_HALT, .reason = "it is no longer needed" });
    case STEP_DISCARD:
        return db_job_delete(db, step->replica->id);
    case STEP_FORGET:
        return db_execute(db, "DELETE FROM revisions WHERE id = $1", PARAMS(INT(step->revision->id)));
    default:
        TRY(db_begin(db));
        return db_end(db, add(db, deployment, step));
    }
}

struct err *db_replica_model(struct db *db, struct arena *arena, const char *replica_id, const char **job_id,
                             struct servable *model)
{
    static const char sql[] =
        "SELECT v.job_id, model FROM replicas r JOIN revisions v ON v.id = revision_id WHERE r.job_id = $1";
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(replica_id))));
    if (PQntuples(rows) == 0)
        return err_new(ERR_CONFLICT, "this replica's deployment has been removed");
    struct row row = { .rows = rows };
    *job_id = row_text(&row, arena);
    json_auto_t *json = NULL;
    TRY(row_json(&row, &json));
    *model = servable_from_json(arena, json);
    return NULL;
}

struct err *db_replica_ready(struct db *db, int64_t attempt, const char *address)
{
    static const char sql[] = "WITH noted AS (UPDATE attempts SET serves_at = $2 WHERE id = $1 RETURNING job_id) "
                              "UPDATE revisions SET ready_at = now() FROM replicas r JOIN noted USING (job_id) "
                              "WHERE revisions.id = r.revision_id";
    return db_execute(db, sql, PARAMS(INT(attempt), TEXT(address)));
}

struct err *db_endpoints(struct db *db, struct arena *arena, const char *owner, const char *name,
                         struct endpoints *endpoints)
{
    static const char sql[] =
        "SELECT d.id, ready.* FROM deployments d LEFT JOIN LATERAL ("
        "  SELECT a.id, j.id, a.serves_at, a.number"
        "  FROM revisions v JOIN replicas r ON r.revision_id = v.id JOIN jobs j ON j.id = r.job_id"
        "  JOIN attempts a ON a.job_id = j.id AND a.ended_at IS NULL"
        "  WHERE v.deployment_id = d.id AND v.failure IS NULL AND a.serves_at IS NOT NULL AND a.stop_cause IS NULL"
        "  AND NOT j.halt_requested) ready ON true "
        "WHERE d.owner = $1 AND d.name = $2";
    AUTO_ROWS rows = NULL;
    if (text_is_utf8(name))
        TRY(db_query_often(db, &rows, sql, PARAMS(TEXT(owner), TEXT(name))));
    if (PQntuples(rows) == 0)
        return db_deployment_missing(name);
    *endpoints = (struct endpoints){ 0 };
    for (int i = 0; i < PQntuples(rows); i++) {
        struct row row = { .rows = rows, .index = i };
        endpoints->deployment = row_int(&row);
        struct endpoint endpoint = { .attempt = row_int(&row) };
        endpoint.replica_id = row_text(&row, arena);
        endpoint.address = row_text(&row, arena);
        endpoint.attempt_number = (int)row_int(&row);
        if (endpoint.address)
            *ARENA_PUSH(arena, endpoints->items, endpoints->count) = endpoint;
    }
    return NULL;
}

struct err *db_replicas_booked(struct db *db, const struct node *nodes, size_t count, const char *owner,
                               struct resources *on_nodes, struct resources *owners)
{
    static const char sql[] =
        "SELECT l.node, j.owner = $1, sum(l.millicpus), sum(l.memory_bytes), 0 "
        "FROM jobs j JOIN attempts a ON a.job_id = j.id AND a.ended_at IS NULL JOIN learners l ON l.attempt_id = a.id "
        "WHERE j.replica AND j.deleted_at IS NULL AND NOT j.halt_requested GROUP BY 1, 2";
    AUTO(arena) scratch = arena_new();
    AUTO_ROWS rows = NULL;
    TRY(db_query_often(db, &rows, sql, PARAMS(TEXT(owner))));
    for (int i = 0; i < PQntuples(rows); i++) {
        struct row row = { .rows = rows, .index = i };
        const char *node = row_text(&row, scratch);
        const bool own = row_bool(&row);
        const struct resources size = row_resources(&row);
        resources_add(owners, size, own);
        for (size_t n = 0; n < count; n++)
            resources_add(&on_nodes[n], size, text_equal(nodes[n].name, node));
    }
    return NULL;
}
