#include "db/result_folders.h"

#include "db/query.h"

struct err *db_keys_are_foreign(struct db *db, const char *user, const char *const *keys, size_t count, bool *foreign)
{
    static const char sql[] =
        "SELECT (SELECT bool_or(owner <> $1) FROM result_folders WHERE job_id = ANY (string_to_array(key, '/'))) "
        "FROM jsonb_array_elements_text($2) WITH ORDINALITY AS keys (key, place) ORDER BY place";
    AUTO(arena) scratch = arena_new();
    json_auto_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, memory_check(json_string(keys[i])));
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(user), TEXT(json_print(scratch, list)))));
    for (size_t i = 0; i < count; i++)
        foreign[i] = row_bool(&(struct row){ .rows = rows, .index = (int)i });
    return NULL;
}

struct err *db_foreign_results_below(struct db *db, const char *user, const char *path, bool *any)
{
    static const char sql[] = "SELECT EXISTS (SELECT FROM result_folders WHERE starts_with(path, $2) AND owner <> $1)";
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(user), TEXT(path))));
    *any = row_bool(&(struct row){ .rows = rows });
    return NULL;
}
