/* Paths on the user's own machine. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"

bool path_is_folder(const char *path);
/* With one slash between them; just `name` if `folder` is "" or ".". */
const char *path_join(struct arena *arena, const char *folder, const char *name);
/* "b" of "a/b" and of "a/b/". */
const char *path_last_part(struct arena *arena, const char *path);
/* `mode` less what the umask forbids. */
mode_t path_mode(mode_t mode);
