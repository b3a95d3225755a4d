#include "db/setbacks.h"

#include "base/text.h"
#include "db/query.h"
#include "job/excerpt.h"

struct err *db_setbacks(struct db *db, const char *job_id, struct setbacks *setbacks)
{
    static const char sql[] =
        "WITH tries AS ("
        "  SELECT number, cause, coalesce(ended_at, now()) - ran_at >= $2 * interval '1 s'"
        "                        OR EXISTS (SELECT FROM snapshots WHERE attempt_id = a.id) AS headway"
        "  FROM attempts a JOIN jobs j ON j.id = a.job_id"
        "  WHERE j.id = $1 AND a.started_at >= coalesce(resumed_at, '-infinity')) "
        "SELECT cause, count(*),"
        "       count(*) FILTER (WHERE number >= (SELECT coalesce(max(number), 0) FROM tries WHERE headway)) "
        "FROM tries WHERE cause IS NOT NULL GROUP BY cause";
    AUTO(arena) scratch = arena_new();
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(job_id), INT(RETRY_HEADWAY_SECONDS))));
    *setbacks = (struct setbacks){ 0 };
    for (int i = 0; i < PQntuples(rows); i++) {
        struct row row = { .rows = rows, .index = i };
        enum ending ending = ending_named(row_text(&row, scratch));
        setbacks->in_all[ending] = (int)row_int(&row);
        setbacks->in_a_row[ending] = (int)row_int(&row);
    }
    return NULL;
}

static struct err *take_excerpt(struct db *db, struct arena *arena, int64_t attempt, const struct job_change *verdict,
                                const char **json)
{
    static const char sql[] =
        "SELECT c.bytes FROM log_parts p JOIN log_chunks c USING (attempt_id, learner) "
        "WHERE attempt_id = $1 AND learner = $2 AND c.end_offset > p.bytes - $3 ORDER BY c.end_offset";
    AUTO_BUF tail = { 0 };
    TRY(db_query_bytes(db, &tail, sql, PARAMS(INT(attempt), INT(verdict->learner ?: 1), INT(EXCERPT_SEARCH_BYTES))));
    bool by_command = verdict->exited && !text_equal(verdict->error_code, JOB_ERROR_RESULTS);
    json_auto_t *lines = json_texts(excerpt_choose(arena, buf_text(&tail), tail.length, by_command));
    *json = json_print(arena, lines);
    return NULL;
}

struct err *db_setback_note(struct db *db, int64_t attempt, const struct job_change *verdict, bool fails)
{
    static const char sql[] =
        "UPDATE attempts SET cause = $2, cause_learner = nullif($3::integer, 0), cause_lines = $4 WHERE id = $1";
    AUTO(arena) scratch = arena_new();
    const char *lines = NULL;
    if (fails)
        TRY(take_excerpt(db, scratch, attempt, verdict, &lines));
    return db_execute(db, sql,
                      PARAMS(INT(attempt), TEXT(ending_name(verdict->ending)), INT(verdict->learner), TEXT(lines)));
}

struct err *db_evidence(struct db *db, struct arena *arena, const char *job_id, struct evidence *evidence)
{
    static const char sql[] = "SELECT cause, cause_learner, json_build_object('lines', cause_lines) "
                              "FROM attempts a JOIN jobs j ON j.id = a.job_id "
                              "WHERE j.id = $1 AND a.ended_at = j.completed_at";
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(job_id))));
    *evidence = (struct evidence){ .lines = ARENA_NEW(arena, const char *, 1) };
    if (PQntuples(rows) == 0)
        return NULL;
    struct row row = { .rows = rows };
    evidence->ending = ending_named(row_text(&row, arena));
    evidence->learner = (int)row_int(&row);
    json_auto_t *json = NULL;
    TRY(row_json(&row, &json));
    evidence->lines = json_member_texts(arena, json, "lines");
    return NULL;
}
