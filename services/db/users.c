#include "db/users.h"

#include "db/query.h"

struct err *db_user_login(struct db *db, struct arena *arena, const char *name, struct login *login)
{
    static const char sql[] = "SELECT (SELECT password_hash FROM users WHERE name = $1),"
                              "       EXISTS (SELECT FROM users WHERE password_hash IS NOT NULL)";
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(name))));
    struct row row = { .rows = rows };
    login->password_hash = row_text(&row, arena);
    login->any_real_user = row_bool(&row);
    return NULL;
}

struct err *db_user_add(struct db *db, const char *name, const char *password_hash)
{
    static const char sql[] = "INSERT INTO users (name, password_hash) VALUES ($1, $2) "
                              "ON CONFLICT (name) DO UPDATE SET password_hash = $2 WHERE users.password_hash IS NULL "
                              "RETURNING name";
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, sql, PARAMS(TEXT(name), TEXT(password_hash))));
    return PQntuples(rows) == 1 ? NULL
                                : err_new(ERR_CONFLICT, "there is already a user '%s'; choose another name", name);
}

struct err *db_user_note(struct db *db, const char *name)
{
    return db_execute(db, "INSERT INTO users (name) VALUES ($1) ON CONFLICT DO NOTHING", PARAMS(TEXT(name)));
}
