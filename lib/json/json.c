#include "json/json.h"

#include <stdlib.h>
#include <string.h>

struct err *json_parse(const char *text, size_t length, json_t **out)
{
    json_error_t problem;
    *out = json_loadb(text, length, 0, &problem);
    return *out ? NULL : err_new(ERR_INVALID, "not valid JSON at line %d, column %d", problem.line, problem.column);
}

char *json_print(struct arena *arena, const json_t *json)
{
    AUTO_FREE char *text = memory_check(json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)));
    return arena_strdup(arena, text);
}

json_t *json_words(const char *text)
{
    json_t *list = json_array();
    AUTO_FREE char *copy = memory_strdup(text);
    for (char *rest = copy; rest;)
        json_array_append_new(list, json_string(strsep(&rest, " ")));
    return list;
}

const char *json_member_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

int64_t json_member_int(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

double json_member_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

struct err *json_member_choice(const json_t *object, const char *key, const char *const *names, int *index)
{
    const char *name = json_member_text(object, key) ?: names[0];
    for (*index = 0; names[*index]; ++*index)
        if (strcmp(names[*index], name) == 0)
            return NULL;
    return err_new(ERR_INTERNAL, "a stored `%s` holds '%s', which this release does not know", key, name);
}

const char *json_member_copy(struct arena *arena, const json_t *object, const char *key)
{
    return arena_strdup(arena, json_member_text(object, key));
}

json_t *json_texts(const char *const *texts)
{
    json_t *list = json_array();
    for (; *texts; texts++)
        json_array_append_new(list, json_string(*texts));
    return list;
}

const char **json_member_texts(struct arena *arena, const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    const char **texts = ARENA_NEW(arena, const char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        texts[i] = arena_strdup(arena, json_string_value(json_array_get(list, i)));
    return texts;
}
