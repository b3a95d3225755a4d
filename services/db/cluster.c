#include "db/cluster.h"

#include "db/query.h"

static json_t *node_to_row(const struct node *node)
{
    return json_pack("{ss sI sI sI so ss? sI sI sI}", "name", node->name, "millicpus", (json_int_t)node->size.millicpus,
                     "memory_bytes", (json_int_t)node->size.memory_bytes, "gpus", (json_int_t)node->size.gpus, "cards",
                     cards_to_json(node->cards), "unfit", node->unfit, "taken_millicpus",
                     (json_int_t)node->taken.millicpus, "taken_memory_bytes", (json_int_t)node->taken.memory_bytes,
                     "taken_gpus", (json_int_t)node->taken.gpus);
}

struct err *db_nodes_change(struct db *db, const struct node *nodes, size_t count, const json_t *gone)
{
    static const char sql[] =
        "WITH removed AS (DELETE FROM nodes WHERE name IN (SELECT jsonb_object_keys($2))) "
        "INSERT INTO nodes SELECT * FROM jsonb_populate_recordset(NULL::nodes, $1) ON CONFLICT (name) DO UPDATE SET"
        "  millicpus = excluded.millicpus, memory_bytes = excluded.memory_bytes, gpus = excluded.gpus,"
        "  cards = excluded.cards, unfit = excluded.unfit, taken_millicpus = excluded.taken_millicpus,"
        "  taken_memory_bytes = excluded.taken_memory_bytes, taken_gpus = excluded.taken_gpus";
    AUTO(arena) scratch = arena_new();
    json_auto_t *rows = json_array();
    for (size_t n = 0; n < count; n++)
        json_array_append_new(rows, node_to_row(&nodes[n]));
    return db_execute(db, sql, PARAMS(TEXT(json_print(scratch, rows)), TEXT(json_print(scratch, gone))));
}

struct err *db_trouble_set(struct db *db, const char *trouble)
{
    return db_execute(db, "UPDATE offer SET trouble = $1", PARAMS(TEXT(trouble)));
}

struct err *db_trouble(struct db *db, struct arena *arena, const char **trouble)
{
    AUTO_ROWS rows = NULL;
    TRY(db_query_often(db, &rows, "SELECT trouble FROM offer", NO_PARAMS));
    *trouble = row_text(&(struct row){ .rows = rows }, arena);
    return NULL;
}

struct err *db_attempt_set_image(struct db *db, int64_t attempt, const char *image_id)
{
    return db_execute(db, "UPDATE attempts SET image_id = $2 WHERE id = $1 AND image_id IS NULL",
                      PARAMS(INT(attempt), TEXT(image_id)));
}
