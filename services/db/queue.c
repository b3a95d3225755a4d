#include "db/queue.h"

#include "db/cards.h"
#include "db/cluster.h"
#include "db/job_row.h"
#include "db/quotas.h"
#include "db/schedule.h"
#include "job/member.h"

/* clang-format off */
#define QUOTED(text) #text
#define NUMBER(macro) QUOTED(macro) /* in the text, where a kept plan can reckon with it */
#define PRIORITY "coalesce((spec->>'priority')::integer, 0)" /* as the index jobs_queued has it */
#define QUEUED "status = 'QUEUED' AND deleted_at IS NULL"
#define TERMS \
    "owner, " PRIORITY ", " EPOCH_MS("queued_since") ", 1000 * (spec->>'time_limit_seconds')::bigint," \
    " ran_ms + coalesce(" EPOCH_MS("now() - running_since") ", 0), 1000 * (spec->>'grace_seconds')::bigint, replica"

/* What `seconds` that ended at `at` count for now, if $1 is the half-life. The bound keeps a double from underflow. */
#define HALVED(seconds) "power(0.5, least((" seconds ")::float8 / $1, 100))"
#define WEIGHT(seconds, at) \
    "($1::float8 / ln(2) * " HALVED("extract(epoch FROM now() - " at ")") " * (1 - " HALVED(seconds) "))"
#define FADED(column) "sum(" column " * " WEIGHT("seconds", "at") ")"
#define FOLDED(column) "round(1e6 * " FADED(column) " / " WEIGHT("1", "now()") ") / 1e6"

static const char tenants_sql[] =
    "SELECT name, " QUOTA_OF("name") ", used.* "
    "FROM (SELECT owner AS name FROM job_tallies WHERE status NOT IN ('COMPLETED', 'FAILED', 'HALTED')"
    "      GROUP BY 1 HAVING sum(jobs) > 0) active LEFT JOIN ("
    "  SELECT " FADED("millicpus") ", " FADED("memory_bytes") ", " FADED("gpus") ", owner FROM ("
    "    SELECT * FROM past_use UNION ALL"
    "    SELECT j.owner, now(), extract(epoch FROM now() - a.started_at), l.millicpus, l.memory_bytes, l.gpus"
    "    FROM attempts a JOIN learners l ON l.attempt_id = a.id JOIN jobs j ON j.id = a.job_id"
    "    WHERE a.ended_at IS NULL) held GROUP BY owner) used ON owner = name "
    "ORDER BY name";

static const char running_sql[] =
    "SELECT j.id, a.id, " TERMS ", " EPOCH_MS("a.started_at") ","
    "       (SELECT count(*) FROM attempts WHERE job_id = j.id AND stop_cause = $1),"
    "       halt_requested OR a.stop_cause IS NOT NULL OR status = 'STORING' "
    "FROM attempts a JOIN jobs j ON j.id = a.job_id "
    "WHERE a.ended_at IS NULL AND NOT spec ? 'sweep' ORDER BY a.id"; /* which runs nothing itself */

#define WAITING_COLUMNS "serial, id, reason, not_before, learners, millicpus, memory_bytes, gpus, owner, spec, " \
                        "queued_since, ran_ms, running_since, replica"
static const char waiting_sql[] =
    "SELECT DISTINCT ON (serial) id, reason, " TERMS ", " EPOCH_MS("not_before") ", learners, millicpus, memory_bytes,"
    "       gpus, spec->>'gpu_type',"
    "       CASE WHEN learners > 1 THEN spec - '{description,command,stores,env,hyperparams,metrics}'::text[] END "
    "FROM (SELECT part.* FROM unnest(ARRAY(SELECT json_array_elements_text($1))) name, LATERAL ("
    "        (SELECT " WAITING_COLUMNS " FROM jobs WHERE owner = name AND " QUEUED
    "         ORDER BY " PRIORITY " DESC, serial LIMIT " NUMBER(DB_QUEUE_WINDOW) ") UNION ALL"
    "        (SELECT " WAITING_COLUMNS " FROM jobs WHERE owner = name AND " QUEUED
    "         ORDER BY queued_since, serial LIMIT " NUMBER(DB_QUEUE_LONGEST) ")) part"
    "      UNION ALL SELECT " WAITING_COLUMNS " FROM jobs WHERE id = $2 AND " QUEUED ") jobs "
    "ORDER BY serial";

static const char view_sql[] =
    "SELECT (SELECT sum(jobs) FROM job_tallies WHERE status = 'QUEUED'),"
    "       (SELECT (SELECT count(*) FROM jobs WHERE owner = it.owner AND " QUEUED " AND " PRIORITY " > it.priority) +"
    "               (SELECT count(*) FROM jobs WHERE owner = it.owner AND " QUEUED " AND " PRIORITY " = it.priority"
    "                AND serial < it.serial)"
    "        FROM (SELECT owner, serial, " PRIORITY " AS priority FROM jobs WHERE id = $1) it),"
    "       EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND (classid, objid) = (" LOCK_LEADER ")"
    "               AND granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))";

static const char fold_sql[] =
    "WITH tallies AS (DELETE FROM job_tallies"
    "                 WHERE (SELECT count(*) > count(DISTINCT (owner, status, listed)) FROM job_tallies)"
    "                 RETURNING *), "
    "tallied AS (INSERT INTO job_tallies SELECT owner, status, sum(jobs), listed FROM tallies GROUP BY 1, 2, 4"
    "            HAVING sum(jobs) <> 0), "
    "uses AS (DELETE FROM past_use WHERE (SELECT count(*) > count(DISTINCT owner) FROM past_use) RETURNING *) "
    "INSERT INTO past_use SELECT owner, now(), 1, " FOLDED("millicpus") ", " FOLDED("memory_bytes") ", " FOLDED("gpus")
    " FROM uses GROUP BY owner";
/* clang-format on */

static struct err *load_tenants(struct db *db, struct arena *arena, struct snapshot *snapshot)
{
    AUTO_ROWS rows = NULL;
    TRY(db_query_often(db, &rows, tenants_sql, PARAMS(INT(POLICY_HALF_LIFE_SECONDS))));
    snapshot->n_tenants = PQntuples(rows);
    snapshot->tenants = ARENA_NEW(arena, struct tenant, snapshot->n_tenants);
    for (int i = 0; i < PQntuples(rows); i++) {
        struct row row = { .rows = rows, .index = i };
        struct tenant *tenant = &snapshot->tenants[i];
        tenant->name = row_text(&row, arena);
        const struct allowance allowance = db_allowance_of(row_text(&row, arena));
        tenant->quota = allowance.quota;
        tenant->weight = allowance.weight;
        tenant->used.millicpus = row_double(&row);
        tenant->used.memory_bytes = row_double(&row);
        tenant->used.gpus = row_double(&row);
    }
    return NULL;
}

static void read_terms(struct row *row, struct arena *arena, struct job_terms *terms)
{
    terms->owner = row_text(row, arena);
    terms->priority = (int)row_int(row);
    terms->queued_ms = row_int(row);
    terms->time_limit_ms = row_int(row);
    terms->ran_ms = row_int(row);
    terms->grace_ms = row_int(row);
    terms->endless = row_bool(row);
}

static struct err *load_running(struct db *db, struct arena *arena, struct snapshot *snapshot)
{
    AUTO_ROWS rows = NULL;
    TRY(db_query_often(db, &rows, running_sql, PARAMS(TEXT(stop_cause_name(STOP_PREEMPTED)))));
    snapshot->n_running = PQntuples(rows);
    snapshot->running = ARENA_NEW(arena, struct running_job, snapshot->n_running);
    for (int i = 0; i < PQntuples(rows); i++) {
        struct row row = { .rows = rows, .index = i };
        struct running_job *job = &snapshot->running[i];
        job->id = row_text(&row, arena);
        job->attempt = row_int(&row);
        read_terms(&row, arena, &job->terms);
        job->started_ms = row_int(&row);
        job->preemptions = (int)row_int(&row);
        job->stopping = row_bool(&row);
    }
    return NULL;
}

static struct err *read_waiting_job(struct row row, struct arena *arena, struct waiting_job *job)
{
    job->id = row_text(&row, arena);
    job->reason = row_text(&row, arena);
    read_terms(&row, arena, &job->terms);
    job->not_before_ms = row_int(&row);
    job->n_learners = row_int(&row);
    struct resources *first = ARENA_NEW(arena, struct resources, 1);
    *first = row_resources(&row);
    job->needs = first;
    job->gpu_type = row_text(&row, arena);
    if (job->n_learners == 1)
        return NULL;
    AUTO(arena) scratch = arena_new();
    struct manifest spec;
    TRY(row_spec(&row, scratch, &spec));
    job->needs = member_needs(arena, &spec);
    job->first_worker = member_number(&spec, ROLE_WORKER, 0) - 1;
    job->n_workers = member_count_of(&spec, ROLE_WORKER);
    return NULL;
}

/* Only of the tenants, so that no job comes without its owner's quota. */
static struct err *load_waiting(struct db *db, struct arena *arena, const char *also, struct snapshot *snapshot)
{
    json_auto_t *owners = json_array();
    for (size_t t = 0; t < snapshot->n_tenants; t++)
        json_array_append_new(owners, json_string(snapshot->tenants[t].name));
    AUTO_ROWS rows = NULL;
    TRY(db_query_often(db, &rows, waiting_sql, PARAMS(TEXT(json_print(arena, owners)), TEXT(also))));
    snapshot->n_waiting = PQntuples(rows);
    snapshot->waiting = ARENA_NEW(arena, struct waiting_job, snapshot->n_waiting);
    for (int i = 0; i < PQntuples(rows); i++)
        TRY(read_waiting_job((struct row){ .rows = rows, .index = i }, arena, &snapshot->waiting[i]));
    return NULL;
}

/* By the database's clock, which wrote every time that it is held against. */
static struct err *load_time(struct db *db, struct snapshot *snapshot)
{
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, "SELECT " EPOCH_MS("now()"), NO_PARAMS));
    snapshot->now_ms = row_int(&(struct row){ .rows = rows });
    return NULL;
}

struct err *db_queue_jobs(struct db *db, struct arena *arena, const char *also, struct snapshot *snapshot)
{
    TRY(load_tenants(db, arena, snapshot));
    TRY(load_waiting(db, arena, also, snapshot));
    TRY(load_time(db, snapshot));
    return load_running(db, arena, snapshot);
}

static struct err *load_view(struct db *db, struct arena *arena, const char *also, struct queue_view *view)
{
    struct snapshot *snapshot = &view->snapshot;
    AUTO_ROWS rows = NULL;
    TRY(db_script(db, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"));
    TRY(db_trouble(db, arena, &snapshot->trouble));
    TRY(db_nodes(db, arena, &snapshot->nodes, &snapshot->n_nodes));
    TRY(db_bookings(db, arena, &snapshot->bookings, &snapshot->n_bookings));
    TRY(db_card_holds(db, arena, &snapshot->holds, &snapshot->n_holds));
    TRY(db_queue_jobs(db, arena, also, snapshot));
    TRY(db_query(db, &rows, view_sql, PARAMS(TEXT(also))));
    struct row row = { .rows = rows };
    view->queued = row_int(&row);
    view->ahead_of_also = row_int(&row);
    view->led = row_bool(&row);
    return NULL;
}

struct err *db_queue_view(struct db *db, struct arena *arena, const char *also, struct queue_view *view)
{
    *view = (struct queue_view){ 0 };
    TRY(db_begin(db));
    return db_end(db, load_view(db, arena, also, view));
}

/* A job whose row is locked is on its way out of the queue. */
struct err *db_queue_explain(struct db *db, const json_t *reasons)
{
    static const char sql[] = "UPDATE jobs SET reason = $1::jsonb->>id WHERE id = ANY (ARRAY("
                              "  SELECT id FROM jobs WHERE id = ANY (ARRAY(SELECT jsonb_object_keys($1)))"
                              "  AND status = 'QUEUED' FOR NO KEY UPDATE SKIP LOCKED))";
    AUTO(arena) scratch = arena_new();
    return db_execute(db, sql, PARAMS(TEXT(json_print(scratch, reasons))));
}

struct err *db_queue_fold(struct db *db)
{
    return db_execute(db, fold_sql, PARAMS(INT(POLICY_HALF_LIFE_SECONDS)));
}

struct err *db_queue_listen(struct db *db)
{
    return db_script(db, "LISTEN ffdl_schedule; SET tcp_keepalives_idle = 2; SET tcp_keepalives_interval = 1;"
                         "SET tcp_keepalives_count = 3");
}
