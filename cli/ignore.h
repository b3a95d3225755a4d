/* The rules of .ffdlignore files, which are written as gitignore(5) says. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

#define IGNORE_FILE ".ffdlignore"
enum { IGNORE_BYTES_MAX = 1 << 20 };

struct ignore; /* NULL is no rules */

/* Puts a file's rules on top of `*rules`, whose older value stays good. The file lies `depth` folders below the top.
 * Its text is UTF-8, or UTF-16 with a byte-order mark. */
MUST_USE struct err *ignore_add(struct arena *arena, const char *text, size_t length, size_t depth,
                                const struct ignore **rules);
/* `path` is from the top, and lies under the folder of every file of `rules`. The folders on the way are not judged,
 * since a walk would not have entered one that is left out. */
bool ignore_matches(const struct ignore *rules, const char *path, bool is_folder);
