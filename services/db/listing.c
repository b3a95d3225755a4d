#include "db/listing.h"

#include <string.h>

#include "db/job_row.h"

const char *const job_sort_names[] = { "submitted", "name", "status", "duration", NULL };

/* Each key is a text, so that a mark can hold any of them, and has an index: see migrations/0013_queue.sql. The first
 * is constant, which leaves the order to `serial`. */
#define DURATION(end) \
    "lpad(greatest(0, 1000 * extract(epoch FROM " end " - first_placed_at))::bigint::text, 15, '0') COLLATE \"C\""
#define KEY_SUBMITTED "''::text"
#define KEY_NAME "lower(spec->>'name') COLLATE \"C\""
#define KEY_STATUS \
    "array_position('{QUEUED,PENDING,DOWNLOADING,PROCESSING,STORING,COMPLETED,FAILED,HALTED}'::text[], status)::text" \
    " COLLATE \"C\""
#define UNDER_WAY "(completed_at IS NULL AND first_placed_at IS NOT NULL)"

/* A trial is found only by its name, or by more of its id than the words that its sweep's begins with; and a replica
 * never. An id has no character from '~' on. */
#define FILTER \
    "owner = $1 AND deleted_at IS NULL" \
    " AND (parent IS NULL OR NOT replica AND ($3::text IS NOT NULL OR" \
    "      NOT starts_with(regexp_replace(parent, '[^-]*$', ''), $5::text)))" \
    " AND ($2::text IS NULL OR " KEY_STATUS " = ANY (string_to_array($2, ',')))" \
    " AND ($3::text IS NULL OR (" KEY_NAME " = lower($3) AND spec->>'name' = $3))" \
    " AND ($4::text IS NULL OR spec->>'framework' = $4)" \
    " AND ($5::text IS NULL OR (id COLLATE \"C\" >= $5 AND id COLLATE \"C\" < $5 || '~'))" \
    " AND ($6::text IS NULL OR" \
    "      strpos(lower(concat_ws(E'\\n', id, spec->>'name', spec->>'description')), lower($6)) > 0)"
#define FILTER_PARAMS(arena, filter) \
    TEXT((filter)->owner), TEXT(ranks_of(arena, (filter)->statuses)), TEXT((filter)->name), TEXT((filter)->framework), \
        TEXT((filter)->id_prefix), TEXT((filter)->words)

#define ORDER(direction) " ORDER BY key " direction ", serial " direction " LIMIT $7"
#define PICK(key, test, direction) \
    "(SELECT jobs.*, " key " AS key FROM jobs WHERE " FILTER " AND " test ORDER(direction) ")"
#define AFTER(key, beyond) "($8::bigint = 0 OR (" key ", serial) " beyond " ($9::text, $8))"
#define VIEW(picked, direction) "SELECT " JOB_COLUMNS ", serial, key FROM (" picked ") jobs" ORDER(direction)

#define BY_KEY(key, beyond, direction) VIEW(PICK(key, AFTER(key, beyond), direction), direction)
#define BY_SERIAL(key, beyond, direction) \
    VIEW(PICK(key, "($8::bigint = 0 OR serial " beyond " $8) AND $9::text IS NOT NULL", direction), direction)
/* No index can hold the duration of a job that is under way, so those few are sorted apart. */
#define BY_DURATION(key, beyond, direction) \
    VIEW(PICK(key, "NOT " UNDER_WAY " AND " AFTER(key, beyond), direction) " UNION ALL " PICK( \
             DURATION("now()"), UNDER_WAY " AND " AFTER(DURATION("now()"), beyond), direction) ORDER(direction), \
         direction)
/* clang-format off */
#define BOTH_WAYS(search, key) { search(key, "<", "DESC"), search(key, ">", "ASC") }
/* clang-format on */

/* As KEY_STATUS gives them, which is as enum job_status counts. */
static const char *ranks_of(struct arena *arena, const char *statuses)
{
    AUTO_BUF ranks = { 0 };
    for (char *rest = arena_strdup(arena, statuses); rest;)
        buf_printf(&ranks, "%s%d", ranks.length > 0 ? "," : "", job_status_named(strsep(&rest, ",")));
    return arena_strdup(arena, ranks.data);
}

struct err *db_job_search(struct db *db, struct arena *arena, const struct job_filter *filter, struct job_order order,
                          struct job_mark mark, int64_t most, struct job_batch *batch)
{
    static const char *const sql[SORT_COUNT][2] = {
        [SORT_SUBMITTED] = BOTH_WAYS(BY_SERIAL, KEY_SUBMITTED),
        [SORT_NAME] = BOTH_WAYS(BY_KEY, KEY_NAME),
        [SORT_STATUS] = BOTH_WAYS(BY_KEY, KEY_STATUS),
        [SORT_DURATION] = BOTH_WAYS(BY_DURATION, DURATION("completed_at")),
    };
    AUTO_ROWS rows = NULL;
    /* One row more than is wanted shows whether any follows. */
    TRY(db_query(db, &rows, sql[order.by][order.ascending],
                 PARAMS(FILTER_PARAMS(arena, filter), INT(most + 1), INT(mark.serial), TEXT(mark.key ?: ""))));
    *batch = (struct job_batch){ 0 };
    for (int i = 0; i < MIN(PQntuples(rows), most); i++) {
        struct row row = { .rows = rows, .index = i };
        TRY(row_job(&row, arena, ARENA_PUSH(arena, batch->jobs, batch->count)));
        if (i == most - 1 && PQntuples(rows) > most) {
            batch->next.serial = row_int(&row);
            batch->next.key = order.by == SORT_SUBMITTED ? NULL : row_text(&row, arena);
        }
    }
    return NULL;
}

struct err *db_job_count(struct db *db, const struct job_filter *filter, int64_t *count)
{
    static const char tallied[] = "SELECT sum(jobs) FROM job_tallies WHERE listed"
                                  " AND owner = $1 AND ($2::text IS NULL OR status = ANY (string_to_array($2, ',')))";
    AUTO(arena) scratch = arena_new();
    AUTO_ROWS rows = NULL;
    if (filter->name || filter->framework || filter->id_prefix || filter->words)
        TRY(db_query(db, &rows, "SELECT count(*) FROM jobs WHERE " FILTER, PARAMS(FILTER_PARAMS(scratch, filter))));
    else
        TRY(db_query(db, &rows, tallied, PARAMS(TEXT(filter->owner), TEXT(filter->statuses))));
    *count = row_int(&(struct row){ .rows = rows });
    return NULL;
}
