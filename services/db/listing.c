#include "db/listing.h"

#include "db/job_row.h"

struct err *db_job_search(struct db *db, struct arena *arena, const struct job_filter *filter, int64_t from,
                          int64_t most, struct job_batch *batch)
{
    static const char sql[] =
        "SELECT " JOB_COLUMNS ", serial FROM jobs WHERE owner = $1 AND serial < $2 AND deleted_at IS NULL"
        " AND ($4::text IS NULL OR status = ANY (string_to_array($4, ',')))"
        " AND ($5::text IS NULL OR spec->>'name' = $5)"
        " AND ($6::text IS NULL OR spec->>'framework' = $6)"
        " AND ($7::text IS NULL OR starts_with(id, $7))"
        " AND ($8::text IS NULL OR"
        "      strpos(lower(concat_ws(E'\\n', id, spec->>'name', spec->>'description')), lower($8)) > 0) "
        "ORDER BY serial DESC LIMIT $3";
    AUTO_ROWS rows = NULL;
    /* One row more than is wanted shows whether any follows. */
    TRY(db_query(db, &rows, sql,
                 PARAMS(TEXT(filter->owner), INT(from), INT(most + 1), TEXT(filter->statuses), TEXT(filter->name),
                        TEXT(filter->framework), TEXT(filter->id_prefix), TEXT(filter->words))));
    *batch = (struct job_batch){ 0 };
    for (int i = 0; i < MIN(PQntuples(rows), most); i++) {
        struct row row = { .rows = rows, .index = i };
        TRY(row_job(&row, arena, ARENA_PUSH(arena, batch->jobs, batch->count)));
        batch->next = PQntuples(rows) > most ? row_int(&row) : 0;
    }
    return NULL;
}
