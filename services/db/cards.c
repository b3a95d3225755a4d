#include "db/cards.h"

#include "db/query.h"

struct cards row_cards(struct row *row, struct arena *arena)
{
    const char *text = row_text(row, arena);
    json_auto_t *json = text ? json_loads(text, 0, NULL) : NULL;
    return cards_from_json(arena, json);
}

struct param param_cards(struct arena *arena, struct cards cards)
{
    json_auto_t *json = cards_to_json(cards);
    return TEXT(json_print(arena, json));
}

struct err *db_card_holds(struct db *db, struct arena *arena, struct card_hold **holds, size_t *count)
{
    AUTO_ROWS rows = NULL;
    TRY(db_query(db, &rows, "SELECT uuid, attempt_id, learner FROM card_holds", NO_PARAMS));
    *count = PQntuples(rows);
    *holds = ARENA_NEW(arena, struct card_hold, *count);
    for (int i = 0; i < PQntuples(rows); i++) {
        struct row row = { .rows = rows, .index = i };
        (*holds)[i].uuid = row_text(&row, arena);
        (*holds)[i].learner.attempt = row_int(&row);
        (*holds)[i].learner.number = (int)row_int(&row);
    }
    return NULL;
}

struct err *db_card_release(struct db *db, const struct card_hold *hold)
{
    return db_execute(db, "DELETE FROM card_holds WHERE uuid = $1 AND attempt_id = $2",
                      PARAMS(TEXT(hold->uuid), INT(hold->learner.attempt)));
}
