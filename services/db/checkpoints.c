#include "db/checkpoints.h"

#include "db/query.h"
#include "db/upkeep.h"

/* When a learner of `attempt` first died of a signal, other than the SIGTERM of a stop; or NULL. */
#define BLOW_MS(attempt) \
    "(SELECT min(ended_ms) FROM learners WHERE attempt_id = " attempt " AND" \
    "   (ending IN ('killed', 'lost', 'out_of_memory') OR" \
    "    exit_code > 128 AND exit_code <= 128 + 64 AND (exit_code <> 128 + 15 OR ending = 'failure')))"
/* The snapshots `s` of job $1 that are not void, with their attempts `a`. $2 is CHECKPOINT_SETTLE_MS. */
#define SOUND_SNAPSHOTS \
    "snapshots s JOIN attempts a ON a.id = s.attempt_id " \
    "WHERE s.job_id = $1 AND coalesce(s.at_ms <= " BLOW_MS("s.attempt_id") " - $2, true)"
#define LAST_ATTEMPT(job) "(SELECT coalesce(max(number), 0) FROM attempts WHERE job_id = " job ")"

struct err *db_checkpoint_describe(struct db *db, const char *job_id, json_t **out)
{
    static const char sql[] = "SELECT json_build_object('number', s.number, 'attempt', a.number, 'at_ms', at_ms,"
                              "                         'files', n_files, 'bytes', bytes) "
                              "FROM " SOUND_SNAPSHOTS " ORDER BY s.number DESC LIMIT 1";
    AUTO_ROWS rows = NULL;
    *out = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(job_id), INT(CHECKPOINT_SETTLE_MS))));
    return PQntuples(rows) == 0 ? NULL : row_json(&(struct row){ .rows = rows }, out);
}

struct err *db_checkpoint_state(struct db *db, struct arena *arena, const char *job_id, int64_t attempt,
                                struct checkpoint_state *state)
{
    /* clang-format off */
    static const char sql[] =
        "SELECT json_build_object("
        "  'kept', (SELECT json_agg(json_build_object('number', s.number, 'attempt', a.number, 'at_ms', at_ms,"
        "                                             'files', files) ORDER BY s.number DESC)"
        "           FROM " SOUND_SNAPSHOTS "),"
        "  'last_number', last_number, 'in_results', coalesce(in_results, true), 'blow_ms', " BLOW_MS("$3") ","
        "  'fault_ms', (SELECT min(ended_ms) FROM learners WHERE attempt_id = $3 AND exit_code <> 0)) "
        "FROM (SELECT) AS always LEFT JOIN snapshot_jobs ON job_id = $1";
    /* clang-format on */
    AUTO_ROWS rows = NULL;
    json_auto_t *json = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(job_id), INT(CHECKPOINT_SETTLE_MS), INT(attempt))));
    TRY(row_json(&(struct row){ .rows = rows }, &json));
    TRY(checkpoint_state_from_json(arena, json, state));
    return db_backup_is_running(db, &state->backing_up);
}

/* Keeps the attempt from ending until the transaction has. */
struct err *db_checkpoint_notice(struct db *db, const char *job_id, int64_t attempt, const bool *in_results)
{
    static const char sql[] =
        "WITH live AS (SELECT job_id FROM attempts WHERE id = $2 AND job_id = $1 AND ended_at IS NULL FOR SHARE) "
        "INSERT INTO snapshot_jobs AS old (job_id, in_results) SELECT job_id, coalesce($3, true) FROM live "
        "ON CONFLICT (job_id) DO UPDATE SET in_results = coalesce($3, old.in_results), tidy_at = now() RETURNING 1";
    AUTO_ROWS rows = NULL;
    const char *truth = !in_results ? NULL : *in_results ? "true" : "false";
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(job_id), INT(attempt), TEXT(truth))));
    return PQntuples(rows) > 0 ? NULL : err_new(ERR_CONFLICT, "this attempt of job %s has ended", job_id);
}

static struct err *add(struct db *db, const char *job_id, int64_t attempt, const struct checkpoint *checkpoint)
{
    /* clang-format off */
    static const char sql[] =
        "WITH job AS ("
        "  UPDATE snapshot_jobs SET last_number = $4, in_results = false"
        "  WHERE job_id = $1 AND last_number < $4 AND coalesce($5::bigint <= " BLOW_MS("$3") " - $2, true)"
        "  RETURNING job_id), "
        "spared AS (SELECT s.number FROM " SOUND_SNAPSHOTS " ORDER BY s.number = $9 DESC, s.number DESC LIMIT 1), "
        "dropped AS (DELETE FROM snapshots WHERE job_id IN (TABLE job) AND number NOT IN (TABLE spared)) "
        "INSERT INTO snapshots (job_id, number, attempt_id, at_ms, n_files, bytes, files) "
        "SELECT job_id, $4, $3, $5, $6, $7, $8 FROM job";
    /* clang-format on */
    AUTO(arena) scratch = arena_new();
    json_auto_t *json = checkpoint_to_json(checkpoint);
    const char *files = json_print(scratch, json_object_get(json, "files"));
    TRY(db_checkpoint_notice(db, job_id, attempt, NULL));
    return db_execute(db, sql,
                      PARAMS(TEXT(job_id), INT(CHECKPOINT_SETTLE_MS), INT(attempt), INT(checkpoint->number),
                             INT(checkpoint->at_ms), INT((int64_t)checkpoint->count), INT(checkpoint_bytes(checkpoint)),
                             TEXT(files), INT(checkpoint->follows)));
}

struct err *db_checkpoint_add(struct db *db, const char *job_id, int64_t attempt, const struct checkpoint *checkpoint)
{
    TRY(db_begin(db));
    return db_end(db, add(db, job_id, attempt, checkpoint));
}

/* The job's row is held, so that it is not resumed from records that are on their way out. */
struct err *db_checkpoint_next_chore(struct db *db, struct arena *arena, const char *after,
                                     struct checkpoint_chore *chore)
{
    /* clang-format off */
    static const char sql[] =
        "WITH due AS ("
        "  SELECT id, status = 'COMPLETED' OR completed_at <= now() - make_interval(days => $2) AS expired"
        "  FROM snapshot_jobs JOIN jobs ON id = job_id"
        "  WHERE tidy_at <= now() AND job_id > $1 AND status IN ('COMPLETED', 'FAILED', 'HALTED')"
        "  ORDER BY job_id LIMIT 1 FOR SHARE OF jobs), "
        "dropped AS (DELETE FROM snapshots USING due WHERE job_id = id AND expired), "
        "turned AS (UPDATE snapshot_jobs SET in_results = true FROM due WHERE job_id = id AND expired) "
        "SELECT id, " LAST_ATTEMPT("due.id") ", expired FROM due";
    /* clang-format on */
    AUTO_ROWS rows = NULL;
    *chore = (struct checkpoint_chore){ 0 };
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(after), INT(CHECKPOINT_KEEP_DAYS))));
    if (PQntuples(rows) == 0)
        return NULL;
    struct row row = { .rows = rows };
    chore->job_id = row_text(&row, arena);
    chore->last_attempt = (int)row_int(&row);
    chore->expired = row_bool(&row);
    return db_checkpoint_state(db, arena, chore->job_id, 0, &chore->state);
}

struct err *db_checkpoint_chore_done(struct db *db, const struct checkpoint_chore *chore)
{
    static const char forget[] = "DELETE FROM snapshot_jobs WHERE job_id = $1 AND $2 = " LAST_ATTEMPT("$1");
    static const char put_off[] = "UPDATE snapshot_jobs SET tidy_at = completed_at + make_interval(days => $3) "
                                  "FROM jobs WHERE id = $1 AND job_id = $1 AND completed_at IS NOT NULL"
                                  "  AND $2 = " LAST_ATTEMPT("$1");
    if (chore->expired)
        return db_execute(db, forget, PARAMS(TEXT(chore->job_id), INT(chore->last_attempt)));
    return db_execute(db, put_off, PARAMS(TEXT(chore->job_id), INT(chore->last_attempt), INT(CHECKPOINT_KEEP_DAYS)));
}
