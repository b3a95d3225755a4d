#include "db/logs.h"

#include "db/query.h"

#define LOG_COLUMNS \
    "a.job_id, a.id, l.number, l.log_bytes, (1000 * extract(epoch FROM a.started_at))::bigint, " \
    "a.ended_at IS NOT NULL, l.log_archived"

static void read_log(struct row *row, struct arena *arena, struct learner_log *log)
{
    log->job_id = row_text(row, arena);
    log->learner.attempt = row_int(row);
    log->learner.number = (int)row_int(row);
    log->bytes = row_int(row);
    log->started_ms = row_int(row);
    log->finished = row_bool(row);
    log->archived = row_bool(row);
}

struct err *db_log_append(struct db *db, struct learner_id learner, int64_t offset, const void *bytes, size_t count,
                          int64_t *length)
{
    /* The lock makes the attempt's end wait for this chunk, which would otherwise shift the next attempt's bytes. */
    static const char sql[] =
        "WITH live AS (SELECT job_id FROM attempts WHERE id = $1 AND ended_at IS NULL FOR SHARE), "
        "grown AS ("
        "  UPDATE learners SET log_bytes = log_bytes + length($4::bytea) FROM live"
        "  WHERE attempt_id = $1 AND number = $2 AND log_bytes = $3 RETURNING log_bytes), "
        "added AS (INSERT INTO log_chunks (attempt_id, learner, end_offset, bytes)"
        "          SELECT $1, $2, log_bytes, $4 FROM grown) "
        "SELECT coalesce((SELECT log_bytes FROM grown), log_bytes), pg_notify('" CHANNEL_LOGS "', job_id) "
        "FROM learners, live WHERE attempt_id = $1 AND number = $2";
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(INT(learner.attempt), INT(learner.number), INT(offset), BYTES(bytes, count))));
    if (PQntuples(rows) == 0)
        return err_new(ERR_CONFLICT, "this attempt has ended");
    *length = row_int(&(struct row){ .rows = rows });
    return NULL;
}

struct err *db_log_read(struct db *db, struct learner_id learner, int64_t offset, struct buf *out)
{
    static const char sql[] =
        "SELECT substring(bytes FROM greatest(1, $3 - (end_offset - length(bytes)) + 1)::integer) FROM log_chunks "
        "WHERE attempt_id = $1 AND learner = $2 AND end_offset > $3 AND end_offset <= $4 ORDER BY end_offset";
    return db_query_bytes(
        db, out, sql, PARAMS(INT(learner.attempt), INT(learner.number), INT(offset), INT(offset + JOB_LOG_CHUNK_MAX)));
}

struct err *db_log_arrivals(struct db *db, struct arena *arena, struct learner_id learner, int64_t from, int64_t to,
                            struct log_arrival **arrivals, size_t *count)
{
    static const char sql[] =
        "SELECT end_offset, (1000 * extract(epoch FROM at))::bigint FROM log_chunks "
        "WHERE attempt_id = $1 AND learner = $2 AND end_offset > $3 AND end_offset <= $4 ORDER BY end_offset";
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(INT(learner.attempt), INT(learner.number), INT(from), INT(to))));
    *count = PQntuples(rows);
    *arrivals = ARENA_NEW(arena, struct log_arrival, *count);
    for (int i = 0; i < PQntuples(rows); i++) {
        struct row row = { .rows = rows, .index = i };
        (*arrivals)[i].end = row_int(&row);
        (*arrivals)[i].ms = row_int(&row);
    }
    return NULL;
}

struct err *db_log_locate(struct db *db, struct arena *arena, const char *job_id, int64_t offset,
                          struct log_place *place)
{
    static const char sql[] = "SELECT " LOG_COLUMNS ", j.completed_at IS NOT NULL FROM jobs j "
                              "LEFT JOIN attempts a ON a.job_id = j.id "
                              "LEFT JOIN learners l ON l.attempt_id = a.id AND l.number = 1 "
                              "WHERE j.id = $1 AND j.deleted_at IS NULL ORDER BY a.id";
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(job_id))));
    *place = (struct log_place){ .job_over = true };
    for (int i = 0; i < PQntuples(rows); i++) {
        struct row row = { .rows = rows, .index = i };
        struct learner_log part;
        read_log(&row, arena, &part);
        place->job_over = row_bool(&row);
        if (offset >= place->total && offset - place->total < part.bytes) {
            place->part = part;
            place->start = place->total;
        }
        place->total += part.bytes;
    }
    return NULL;
}

struct err *db_log_find_unarchived(struct db *db, struct arena *arena, struct learner_id after, struct learner_log *log)
{
    static const char sql[] = "SELECT " LOG_COLUMNS " FROM learners l JOIN attempts a ON a.id = l.attempt_id "
                              "WHERE NOT l.log_archived AND a.ended_at IS NOT NULL "
                              "AND (l.attempt_id, l.number) > ($1, $2) ORDER BY l.attempt_id, l.number LIMIT 1";
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(INT(after.attempt), INT(after.number))));
    *log = (struct learner_log){ 0 };
    if (PQntuples(rows) > 0)
        read_log(&(struct row){ .rows = rows }, arena, log);
    return NULL;
}

struct err *db_log_mark_archived(struct db *db, const struct learner_log *log)
{
    static const char sql[] =
        "WITH marked AS (UPDATE learners SET log_archived = true WHERE attempt_id = $1 AND number = $2) "
        "DELETE FROM log_chunks WHERE attempt_id = $1 AND learner = $2";
    return db_execute(db, sql, PARAMS(INT(log->learner.attempt), INT(log->learner.number)));
}
