/* Shared by the files that read a manifest's parts. */
#pragma once

#include "manifest/manifest.h"

struct reading {
    struct arena *arena;
    struct manifest_warnings *warnings;
};

void reading_warn(const struct reading *reading, const char *remark);
/* Refuses anything but a map or NULL, and warns of each unknown or repeated key. */
MUST_USE struct err *reading_keys(const struct reading *reading, const struct yml *map, const char *const *known);
MUST_USE struct err *reading_text(const struct yml *node, size_t bytes_max, const char **out);
MUST_USE struct err *reading_stores(const struct reading *reading, const struct yml *list, struct manifest *manifest);
/* Whether two lines of `command` look like two commands, which joining them would run as one. */
bool command_looks_like_a_script(const char *command);
