/* Visiting and removing all that is under a folder. */
#include "tree/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

struct names {
    char **items;
    size_t count;
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static struct err *read_names(struct arena *arena, int folder, struct names *names)
{
    *names = (struct names){ 0 };
    AUTO_FD own = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *stream = own < 0 ? NULL : fdopendir(own);
    if (!stream)
        return err_errno("cannot list a folder");
    fd_take(&own);
    for (struct dirent *entry; errno = 0, (entry = readdir(stream));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            *ARENA_PUSH(arena, names->items, names->count) = arena_strdup(arena, entry->d_name);
    struct err *err = errno ? err_errno("cannot list a folder") : NULL;
    closedir(stream);
    if (names->count > 0)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
    return err;
}

static int open_child(int folder, const char *name)
{
    return openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static struct err *walk(int folder, const char *prefix, int depth, tree_visitor *visit, void *context)
{
    AUTO(arena) scratch = arena_new();
    struct names names;
    TRY(read_names(scratch, folder, &names));
    for (size_t i = 0; i < names.count; i++) {
        struct tree_entry entry = { .folder = folder, .name = names.items[i] };
        entry.path = arena_printf(scratch, "%s%s", prefix, entry.name);
        if (fstatat(folder, entry.name, &entry.status, AT_SYMLINK_NOFOLLOW) != 0)
            return err_errno("cannot look at '%s'", entry.path);
        entry.enter = S_ISDIR(entry.status.st_mode) && depth < TREE_DEPTH_MAX;
        TRY(visit(context, &entry));
        if (!entry.enter)
            continue;
        AUTO_FD child = open_child(folder, entry.name);
        if (child < 0)
            return err_errno("cannot open '%s'", entry.path);
        TRY(walk(child, arena_printf(scratch, "%s/", entry.path), depth + 1, visit, context));
    }
    return NULL;
}

struct err *tree_walk(int folder, tree_visitor *visit, void *context)
{
    return walk(folder, "", 1, visit, context);
}

/* A folder too deep to hold open with all its ancestors is moved up to the top, where a later round finds it. */
static struct err *hoist(int folder, const char *name, int top)
{
    for (unsigned serial = 0;; serial++) {
        char fresh[32];
        snprintf(fresh, sizeof fresh, "deep-%u", serial);
        if (renameat2(folder, name, top, fresh, RENAME_NOREPLACE) == 0)
            return NULL;
        if (errno != EEXIST)
            return err_errno("cannot move '%s'", name);
    }
}

static struct err *remove_entry(int folder, const char *name, int top, int depth)
{
    if (unlinkat(folder, name, 0) == 0 || errno == ENOENT)
        return NULL;
    if (errno != EISDIR || fchmodat(folder, name, 0700, 0) != 0)
        return err_errno("cannot remove '%s'", name);
    if (depth > TREE_DEPTH_MAX)
        return hoist(folder, name, top);
    AUTO_FD child = open_child(folder, name);
    if (child < 0)
        return err_errno("cannot open '%s'", name);
    while (unlinkat(folder, name, AT_REMOVEDIR) != 0) {
        if (errno != ENOTEMPTY)
            return err_errno("cannot remove '%s'", name);
        AUTO(arena) scratch = arena_new();
        struct names names;
        TRY(read_names(scratch, child, &names));
        for (size_t i = 0; i < names.count; i++)
            TRY(remove_entry(child, names.items[i], depth == 0 ? child : top, depth + 1));
    }
    return NULL;
}

struct err *tree_remove(int folder, const char *name)
{
    return remove_entry(folder, name, -1, 0);
}
