#include "openapi/openapi.h"

#include <string.h>

#include "base/embedded.h"
#include "base/text.h"
#include "yml/yml.h"

extern const struct embedded openapi_files[];

/* lib/yml leaves types to its reader. In this file, what looks like a whole number or a truth value is one. */
static json_t *scalar_to_json(const char *text)
{
    int64_t number;
    if (text_to_int(text, &number))
        return json_integer(number);
    if (text_equal(text, "true") || text_equal(text, "false"))
        return json_boolean(*text == 't');
    return json_string(text);
}

static json_t *to_json(const struct yml *node)
{
    if (node->kind == YML_NULL || node->kind == YML_SCALAR)
        return node->kind == YML_NULL ? json_null() : scalar_to_json(node->text);
    json_t *json = node->kind == YML_LIST ? json_array() : json_object();
    for (size_t i = 0; i < node->count; i++)
        if (node->kind == YML_LIST)
            json_array_append_new(json, to_json(node->items[i]));
        else
            json_object_set_new(json, node->items[i]->key, to_json(node->items[i]));
    return json;
}

struct err *openapi_document(struct arena *arena, json_t **document)
{
    const struct embedded *file = openapi_files;
    const struct yml *root;
    TRY(err_as(ERR_INTERNAL, yml_parse(arena, file->name, file->text, strlen(file->text), &root)));
    *document = to_json(root);
    json_object_set_new(json_object_get(*document, "info"), "version", json_string(FFDL_VERSION));
    return NULL;
}
