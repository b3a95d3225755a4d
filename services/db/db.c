#include "db/query.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

enum { PREPARED_MAX = 32, PLAN_SECONDS = 5 };

struct db {
    const char *url;
    PGconn *connection;
    bool pinned;                        /* its session holds a lock or a LISTEN */
    int depth;                          /* of db_begin()s */
    const char *prepared[PREPARED_MAX]; /* the texts that this connection has, each named by its index */
    size_t n_prepared;
    double plans_since;
};

struct db *db_new(const char *url)
{
    struct db *db = memory_new(sizeof *db);
    db->url = url;
    return db;
}

void db_free(struct db *db)
{
    PQfinish(db->connection);
    free(db);
}

static struct err *unavailable(const struct db *db)
{
    const char *message = PQerrorMessage(db->connection);
    return err_new(ERR_UNAVAILABLE, "the database is not available: %.*s", (int)strcspn(message, "\n"), message);
}

/* A server that has closed an idle connection has left its last words, or just the end, to be read. */
static bool is_alive(PGconn *connection)
{
    struct pollfd socket = { .fd = PQsocket(connection), .events = POLLIN };
    while (PQstatus(connection) == CONNECTION_OK && poll(&socket, 1, 0) > 0 && PQconsumeInput(connection))
        ;
    return PQstatus(connection) == CONNECTION_OK;
}

static void ignore_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

/* No fault of the statement's is a refusal: callers, and runners above all, act on those. */
static enum err_kind kind_of(const char *sqlstate)
{
    static const char *const passing[] = {
        "08",    /* the connection */
        "25006", /* it takes no writes, as a standby or a managed one whose disk is full */
        "40",    /* a deadlock */
        "53",    /* out of disk, memory or connections */
        "55P03", /* the operator's lock_timeout */
        "57",    /* it is shutting down, or their statement_timeout */
    };
    for (size_t i = 0; i < COUNT(passing); i++)
        if (text_starts_with(sqlstate, passing[i]))
            return ERR_UNAVAILABLE;
    return ERR_INTERNAL;
}

static struct err *judge(const struct db *db, const PGresult *rows)
{
    if (PQresultStatus(rows) == PGRES_COMMAND_OK || PQresultStatus(rows) == PGRES_TUPLES_OK)
        return NULL;
    const char *sqlstate = PQresultErrorField(rows, PG_DIAG_SQLSTATE);
    if (!sqlstate || PQstatus(db->connection) != CONNECTION_OK)
        return unavailable(db);
    return err_new(kind_of(sqlstate), "the database says: %s", PQresultErrorField(rows, PG_DIAG_MESSAGE_PRIMARY));
}

/* libpq's own complaints would quote the password: whole if it cannot parse the URL, and in part if an '@' or a '/' in
 * that makes it take the rest for the host or the port. */
static bool is_well_formed(const char *url)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool sound = options;
    for (const PQconninfoOption *option = options; sound && option->keyword; option++) {
        const char *value = option->val ?: "";
        if (text_equal(option->keyword, "host"))
            sound = *value == '/' || *value == '@' || !strchr(value, '@'); /* the first two are sockets */
        else if (text_equal(option->keyword, "port"))
            sound = !value[strspn(value, "0123456789, ")];
    }
    PQconninfoFree(options);
    return sound;
}

/* What our SQL relies on, whatever the server's defaults: each statement sees all that was committed before it, none is
 * long enough to repay compiling, and a machine that falls silent lets go of its locks.
 *
 * It also relies on having the session to itself, for LISTEN, locks and prepared statements. So it leaves a mark, which
 * it finds there already behind a pooler that passes sessions from client to client. */
static struct err *set_up_session(struct db *db)
{
    static const char sql[] = "SET default_transaction_isolation = 'read committed'; SET jit = off;"
                              "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5;"
                              "SET tcp_keepalives_count = 4;"
                              "SELECT set_config('ffdl.session', CASE WHEN current_setting('ffdl.session', true) <> ''"
                              "                                  THEN 'shared' ELSE 'own' END, false) = 'own'";
    AUTO_ROWS rows = PQexec(db->connection, sql);
    TRY(judge(db, rows));
    if (row_bool(&(struct row){ .rows = rows }))
        return NULL;
    return err_new(ERR_UNAVAILABLE, "the database's sessions are shared, as by a pooler in transaction mode; put it in "
                                    "session mode, with DISCARD ALL to reset each, or give PostgreSQL's own address");
}

static struct err *connect_afresh(struct db *db)
{
    if (!is_well_formed(db->url))
        return err_new(ERR_INVALID, "the database's address is malformed; write postgresql://USER:PASSWORD@HOST/NAME, "
                                    "with any odd character percent-encoded");
    /* What comes before `dbname` is a default that the URL may override. */
    const char *const keys[] = { "connect_timeout",  "keepalives_idle",  "keepalives_interval",
                                 "tcp_user_timeout", "application_name", "target_session_attrs",
                                 "dbname",           "client_encoding",  NULL };
    const char *const values[] = { "5", "10", "5", "30000", "ffdl", "primary", db->url, "UTF8", NULL };
    PQfinish(db->connection);
    db->n_prepared = 0;
    db->connection = memory_check(PQconnectdbParams(keys, values, true));
    PQsetNoticeProcessor(db->connection, ignore_notice, NULL);
    struct err *err = PQstatus(db->connection) == CONNECTION_OK ? set_up_session(db) : unavailable(db);
    if (err)
        PQfinish(TAKE(db->connection));
    return err;
}

static struct err *ensure_connected(struct db *db)
{
    if (db->pinned || db->depth > 0 || (db->connection && is_alive(db->connection)))
        return NULL;
    return connect_afresh(db);
}

/* Plans are dropped now and then, since one that was made for a small table would stay until the next ANALYZE. */
static struct err *prepare(struct db *db, struct arena *arena, const char *sql, const char **name)
{
    if (clock_seconds() > db->plans_since + PLAN_SECONDS) {
        AUTO_ROWS outcome = PQexec(db->connection, "DISCARD PLANS");
        TRY(judge(db, outcome));
        db->plans_since = clock_seconds();
    }
    size_t index = 0;
    while (index < db->n_prepared && db->prepared[index] != sql)
        index++;
    *name = index < PREPARED_MAX ? arena_printf(arena, "often%zu", index) : NULL;
    if (!*name || index < db->n_prepared)
        return NULL;
    AUTO_ROWS outcome = PQprepare(db->connection, *name, sql, 0, NULL);
    TRY(judge(db, outcome));
    db->prepared[db->n_prepared++] = sql;
    return NULL;
}

enum manner { RUN_PLAIN, RUN_BINARY, RUN_PREPARED };

static struct err *run(struct db *db, PGresult **rows, enum manner manner, const char *sql, const struct param *params,
                       size_t count)
{
    TRY(ensure_connected(db));
    AUTO(arena) scratch = arena_new();
    const char *name = NULL;
    TRY(manner == RUN_PREPARED ? prepare(db, scratch, sql, &name) : NULL);
    const char **values = ARENA_NEW(scratch, const char *, count);
    int *lengths = ARENA_NEW(scratch, int, count), *formats = ARENA_NEW(scratch, int, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = params[i].type == PARAM_INT ? arena_printf(scratch, "%" PRId64, params[i].number) : params[i].data;
        formats[i] = params[i].type == PARAM_BYTES;
        lengths[i] = formats[i] ? (int)params[i].number : 0;
    }
    *rows = name ? PQexecPrepared(db->connection, name, (int)count, values, lengths, formats, false)
                 : PQexecParams(db->connection, sql, (int)count, NULL, values, lengths, formats, manner == RUN_BINARY);
    return judge(db, *rows);
}

struct err *db_query(struct db *db, PGresult **rows, const char *sql, const struct param *params, size_t count)
{
    return run(db, rows, RUN_PLAIN, sql, params, count);
}

struct err *db_query_often(struct db *db, PGresult **rows, const char *sql, const struct param *params, size_t count)
{
    return run(db, rows, RUN_PREPARED, sql, params, count);
}

struct err *db_execute(struct db *db, const char *sql, const struct param *params, size_t count)
{
    AUTO_ROWS rows = NULL;
    return run(db, &rows, RUN_PLAIN, sql, params, count);
}

struct err *db_query_bool(struct db *db, bool *answer, const char *sql, const struct param *params, size_t count)
{
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, params, count));
    *answer = row_bool(&(struct row){ .rows = rows });
    return NULL;
}

struct err *db_query_json(struct db *db, json_t **json, const char *sql, const struct param *params, size_t count)
{
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, params, count));
    return row_json(&(struct row){ .rows = rows }, json);
}

struct err *db_query_bytes(struct db *db, struct buf *out, const char *sql, const struct param *params, size_t count)
{
    AUTO_ROWS rows = NULL;
    TRY(run(db, &rows, RUN_BINARY, sql, params, count));
    for (int i = 0; i < PQntuples(rows); i++)
        buf_append(out, PQgetvalue(rows, i, 0), PQgetlength(rows, i, 0));
    return NULL;
}

struct err *db_script(struct db *db, const char *sql)
{
    TRY(ensure_connected(db));
    AUTO_ROWS rows = PQexec(db->connection, sql);
    return judge(db, rows);
}

struct err *db_begin(struct db *db)
{
    TRY(db->depth == 0 ? db_script(db, "BEGIN") : NULL);
    db->depth++;
    return NULL;
}

struct err *db_end(struct db *db, struct err *outcome)
{
    if (!outcome && PQtransactionStatus(db->connection) == PQTRANS_INERROR) /* COMMIT would roll back, and succeed */
        outcome = err_new(ERR_INTERNAL, "a statement's failure was passed over, and has undone its transaction");
    struct err *ending = db->depth == 1 ? db_script(db, outcome ? "ROLLBACK" : "COMMIT") : NULL;
    db->depth--;
    if (!outcome)
        return ending;
    err_free(ending);
    return outcome;
}

/* It may sit idle for hours. The setting is not known to every release. */
static struct err *pin(struct db *db)
{
    db->pinned = true;
    return db_script(db, "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'");
}

struct err *db_pin(struct db *db, const char *sql)
{
    TRY(db_script(db, sql));
    return pin(db);
}

struct err *db_listen(struct db *db)
{
    return db_pin(db, "LISTEN " CHANNEL_JOBS "; LISTEN " CHANNEL_LOGS);
}

struct err *db_lead(struct db *db)
{
    /* The two statements are one transaction, which is as long as SET LOCAL lasts. The timeout is caught, or it would
     * stand in PostgreSQL's log every second for as long as a scheduler waits. */
    TRY(db_script(db, "SET LOCAL lock_timeout = '1s'; DO $$ BEGIN PERFORM pg_advisory_lock(" LOCK_LEADER "); "
                      "EXCEPTION WHEN lock_not_available THEN NULL; END $$"));
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, "SELECT pg_try_advisory_lock(" LOCK_LEADER ")", NO_PARAMS));
    return row_bool(&(struct row){ .rows = rows }) ? pin(db) : err_new(ERR_CONFLICT, "another scheduler leads");
}

struct err *db_lock_is_held(struct db *db, const char *lock, bool *held)
{
    static const char sql[] =
        "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted AND classid || ', ' || objid = $1 "
        "AND objsubid = 2 AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(lock))));
    *held = PQntuples(rows) > 0;
    return NULL;
}

struct err *db_has_leader(struct db *db, bool *led)
{
    return db_lock_is_held(db, LOCK_LEADER, led);
}

int db_socket(const struct db *db)
{
    return PQsocket(db->connection);
}

struct err *db_take_news(struct db *db, struct arena *arena, const char **job_id)
{
    PGnotify *news = PQnotifies(db->connection);
    if (!news && !PQconsumeInput(db->connection))
        return unavailable(db);
    if (!news)
        news = PQnotifies(db->connection);
    *job_id = news ? arena_strdup(arena, news->extra) : NULL;
    PQfreemem(news);
    return NULL;
}

struct param param_texts(struct arena *arena, const char *const *texts, size_t count)
{
    json_auto_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, memory_check(json_string(texts[i])));
    return TEXT(json_print(arena, list));
}

const char *row_text(struct row *row, struct arena *arena)
{
    int column = row->column++;
    if (PQgetisnull(row->rows, row->index, column))
        return NULL;
    return arena_strdup(arena, PQgetvalue(row->rows, row->index, column));
}

int64_t row_int(struct row *row)
{
    return strtoll(PQgetvalue(row->rows, row->index, row->column++), NULL, 10);
}

double row_double(struct row *row)
{
    return strtod(PQgetvalue(row->rows, row->index, row->column++), NULL);
}

struct err *row_json(struct row *row, json_t **json)
{
    const char *text = PQgetvalue(row->rows, row->index, row->column++);
    return err_as(ERR_INTERNAL, json_parse(text, strlen(text), json));
}

bool row_bool(struct row *row)
{
    return *PQgetvalue(row->rows, row->index, row->column++) == 't';
}
