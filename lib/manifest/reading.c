#include "manifest/reading.h"

#include <string.h>

void reading_warn(const struct reading *reading, const char *remark)
{
    struct manifest_warnings *warnings = reading->warnings;
    if (remark && warnings->count < MANIFEST_WARNINGS_MAX)
        *ARENA_PUSH(reading->arena, warnings->items, warnings->count) = remark;
}

struct err *reading_keys(const struct reading *reading, const struct yml *map, const char *const *known)
{
    TRY(yml_expect(map, YML_MAP));
    for (size_t i = 0; map && i < map->count && reading->warnings->count < MANIFEST_WARNINGS_MAX; i++)
        reading_warn(reading, yml_key_problem(reading->arena, map->items[i], known));
    return NULL;
}

struct err *reading_text(const struct yml *node, size_t bytes_max, const char **out)
{
    TRY(yml_text(node, out));
    if (node && strlen(node->text) > bytes_max)
        return yml_refuse(node, "longer than the limit of %zu bytes; shorten it", bytes_max);
    return NULL;
}
