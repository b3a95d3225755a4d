#include "gpus/grant.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

bool grant_has(const struct grant *grant, const char *place)
{
    for (size_t i = 0; i < grant->n_devices; i++)
        if (text_equal(grant->devices[i].place, place))
            return true;
    for (size_t i = 0; i < grant->n_files; i++)
        if (text_equal(grant->files[i].place, place))
            return true;
    return false;
}

void grant_add_file(struct arena *arena, struct grant *grant, const char *source, const char *place)
{
    if (!grant_has(grant, place))
        *ARENA_PUSH(arena, grant->files, grant->n_files) = (struct grant_file){ source, place };
}

static void add_device(struct arena *arena, struct grant *grant, struct grant_device device)
{
    if (!grant_has(grant, device.place))
        *ARENA_PUSH(arena, grant->devices, grant->n_devices) = device;
}

void grant_add_all(struct arena *arena, struct grant *grant, const struct grant *more)
{
    for (size_t i = 0; i < more->n_devices; i++)
        add_device(arena, grant, more->devices[i]);
    for (size_t i = 0; i < more->n_files; i++)
        grant_add_file(arena, grant, more->files[i].source, more->files[i].place);
    for (size_t i = 0; i < more->n_env; i++)
        *ARENA_PUSH(arena, grant->env, grant->n_env) = more->env[i];
}

struct err *grant_add_device(struct arena *arena, struct grant *grant, const char *source, const char *place)
{
    struct stat status;
    if (stat(source, &status) != 0 || access(source, R_OK | W_OK) != 0)
        return err_errno("cannot use %s", source);
    if (!S_ISCHR(status.st_mode))
        return err_new(ERR_INVALID, "%s is not a character device", source);
    add_device(arena, grant, (struct grant_device){ source, place, status.st_rdev });
    return NULL;
}

void grant_gather(struct arena *arena, struct grant *grant, const char *source, const char *folder)
{
    grant_add_file(arena, grant, source, arena_printf(arena, "%s/%s", folder, basename(source)));
}

const char **grant_find(struct arena *arena, const char *folder, const char *pattern)
{
    const char **paths = NULL;
    size_t count = 0;
    AUTO_FREE struct dirent **entries = NULL;
    int n_entries = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < n_entries; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        if (fnmatch(pattern, entry->d_name, FNM_EXTMATCH) != 0)
            continue;
        const char *path = arena_printf(arena, "%s/%s", folder, entry->d_name);
        if (access(path, F_OK) == 0)
            *ARENA_PUSH(arena, paths, count) = path;
    }
    *ARENA_PUSH(arena, paths, count) = NULL;
    return paths;
}

const char *grant_folder_of(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? arena_copy(arena, path, slash - path) : ".";
}
