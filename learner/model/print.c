#include "model/model.h"

#include <stdlib.h>

#include "base/text.h"
#include "json/json.h"

/* A reader goes by a scalar's text, so it loses its quotes only if it is then printed just as it was written. */
static json_t *from_scalar(struct arena *arena, const char *text)
{
    json_auto_t *bare = json_loads(text, JSON_DECODE_ANY, NULL);
    bool same = (json_is_number(bare) || json_is_boolean(bare)) && text_equal(json_print(arena, bare), text);
    return same ? json_incref(bare) : json_string(text);
}

static json_t *from_node(struct arena *arena, const struct yml *node)
{
    if (node->kind == YML_NULL)
        return json_null();
    if (node->kind == YML_SCALAR)
        return from_scalar(arena, node->text);
    json_t *json = node->kind == YML_MAP ? json_object() : json_array();
    for (size_t i = 0; i < node->count; i++)
        if (node->kind == YML_MAP)
            json_object_set_new(json, node->items[i]->key, from_node(arena, node->items[i]));
        else
            json_array_append_new(json, from_node(arena, node->items[i]));
    return json;
}

static void set_or_remove(json_t *json, const char *key, int64_t number, bool wanted)
{
    if (wanted)
        json_object_set_new(json, key, json_integer(number));
    else
        json_object_del(json, key);
}

char *model_print(struct arena *arena, const struct model *model)
{
    json_auto_t *json = from_node(arena, model->source);
    json_object_set_new(json, "learning_rate", json_real(model->learning_rate));
    json_object_set_new(json, "batch_size", json_integer(model->batch_size));
    json_object_set_new(json, "seed", json_integer(model->seed));
    set_or_remove(json, "epochs", model->epochs, model->epochs > 0);
    set_or_remove(json, "train_steps", model->train_steps, model->train_steps > 0 || model->epochs == 0);
    set_or_remove(json, "hidden_units", model->hidden_units, model->hidden_units > 0);
    json_t *brought = json_object_get(json, "onnx");
    if (model->brought.file)
        json_object_set_new(json_is_object(brought) ? brought : json, json_is_object(brought) ? "file" : "onnx",
                            json_string(MODEL_BROUGHT_COPY));
    AUTO_FREE char *text = memory_check(json_dumps(json, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15)));
    return arena_strdup(arena, text);
}
