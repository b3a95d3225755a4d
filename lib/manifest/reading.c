#include "manifest/reading.h"

#include <string.h>

#include "base/text.h"

bool reading_is(const struct reading *reading, const struct yml *node, enum yml_kind kind)
{
    bool right = findings_check(reading->findings, node, yml_expect(node, kind));
    reading->findings->mistyped |= !right;
    return node && right;
}

void reading_check_number(const struct reading *reading, const struct yml *node, struct err *err)
{
    if (!findings_check(reading->findings, node, err))
        reading->findings->mistyped |= !node->text || !text_to_double(node->text, &(double){ 0 });
}

/* Returns whether the key is known, and does not come again. */
static bool check_key(const struct reading *reading, const struct yml *item, const char *const *known)
{
    const char *problem = yml_key_problem(reading->arena, item, known);
    if (problem)
        findings_warn(reading->findings, item, "%s", problem);
    return !problem;
}

bool reading_keys(const struct reading *reading, const struct yml *map, const char *const *known)
{
    if (!reading_is(reading, map, YML_MAP))
        return false;
    for (size_t i = 0; i < map->count && reading->findings->count_of[FINDING_WARNING] < FINDINGS_MAX; i++)
        check_key(reading, map->items[i], known);
    return true;
}

const struct yml *const *reading_items(const struct reading *reading, const struct yml *map, size_t count_max)
{
    size_t count = reading_is(reading, map, YML_MAP) ? map->count : 0;
    if (count > count_max) {
        findings_refuse(reading->findings, map, "has more than the limit of %zu keys; use fewer", count_max);
        count = 0;
    }
    const struct yml **items = ARENA_NEW(reading->arena, const struct yml *, count + 1), **end = items;
    for (size_t i = 0; i < count; i++)
        if (check_key(reading, map->items[i], WORDS(map->items[i]->key)))
            *end++ = map->items[i];
    return items;
}

const struct yml *reading_require(const struct reading *reading, const struct yml *map, const char *key,
                                  const char *example)
{
    const struct yml *value;
    return map && findings_check(reading->findings, map, yml_require(map, key, example, &value)) ? value : NULL;
}

const char *reading_text(const struct reading *reading, const struct yml *node, size_t bytes_max)
{
    if (!reading_is(reading, node, YML_SCALAR))
        return NULL;
    if (strnlen(node->text, bytes_max + 1) <= bytes_max)
        return node->text;
    findings_refuse(reading->findings, node, "longer than the limit of %zu bytes; shorten it", bytes_max);
    return NULL;
}
