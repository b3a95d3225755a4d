#include "cli/path.h"

#include <libgen.h>
#include <sys/stat.h>

#include "base/text.h"

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *path_join(struct arena *arena, const char *folder, const char *name)
{
    if (!*folder || text_equal(folder, "."))
        return arena_strdup(arena, name);
    return arena_printf(arena, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

const char *path_last_part(struct arena *arena, const char *path)
{
    return arena_strdup(arena, basename(arena_strdup(arena, path)));
}

mode_t path_mode(mode_t mode)
{
    mode_t mask = umask(0);
    umask(mask);
    return mode & ~mask;
}
