#include "openapi/openapi.h"

#include <string.h>

#include "base/embedded.h"
#include "yml/json.h"

extern const struct embedded openapi_anchors[], openapi_subjects[];

struct err *openapi_document(struct arena *arena, json_t **document)
{
    json_auto_t *whole = json_object();
    for (const struct embedded *subject = openapi_subjects; subject->name; subject++) {
        const char *text = arena_printf(arena, "%s%s", openapi_anchors->text, subject->text);
        const struct yml *root;
        TRY(err_as(ERR_INTERNAL, yml_parse(arena, subject->name, text, strlen(text), &root)));
        json_auto_t *part = yml_to_json(root);
        json_object_del(part, "anchors");
        json_object_update_recursive(whole, part);
    }
    json_object_set_new(json_object_get(whole, "info"), "version", json_string(FFDL_VERSION));
    *document = json_incref(whole);
    return NULL;
}
