#include "db/offer.h"

#include "db/query.h"

struct err *db_offer_replace(struct db *db, const char *json)
{
    return db_execute(db, "UPDATE offer SET offer = $1", PARAMS(TEXT(json)));
}

struct err *db_offer(struct db *db, struct arena *arena, const char **json)
{
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, "SELECT offer FROM offer", NO_PARAMS));
    *json = row_text(&(struct row){ .rows = rows }, arena);
    return NULL;
}
