#include "cli/walk.h"

#include <dirent.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/ignore.h"
#include "cli/output.h"
#include "cli/path.h"

/* Through `parent`, also the folders that the walk is in. */
struct entry {
    const char *path, *name;
    struct stat status;
    size_t depth;
    const struct ignore *rules;
    const struct entry *parent;
};

static struct err *walk_contents(const struct walk *walk, struct entry *folder);

static bool leads_back(const struct entry *entry)
{
    for (const struct entry *above = entry->parent; above; above = above->parent)
        if (above->status.st_dev == entry->status.st_dev && above->status.st_ino == entry->status.st_ino)
            return true;
    return false;
}

static struct err *walk_entry(const struct walk *walk, const struct entry *parent, const char *name)
{
    struct entry entry = { .path = path_join(walk->arena, parent->path, name),
                           .name = path_join(walk->arena, parent->name, name),
                           .depth = parent->depth + 1,
                           .rules = parent->rules,
                           .parent = parent };
    bool found = stat(entry.path, &entry.status) == 0, is_folder = found && S_ISDIR(entry.status.st_mode);
    if (ignore_matches(entry.rules, entry.name, is_folder))
        return NULL;
    if (is_folder ? leads_back(&entry) : !found || !S_ISREG(entry.status.st_mode)) {
        output_warning("%s is left out, since it leads %s", entry.path,
                       is_folder ? "back to a folder that holds it" : "to no file or folder");
        return NULL;
    }
    if (is_folder && entry.depth >= WALK_DEPTH_MAX)
        return err_new(ERR_INVALID, "%s is more than %d folders deep; flatten it", entry.path, WALK_DEPTH_MAX);
    TRY(walk->visit(walk->context, entry.path, entry.name, &entry.status));
    return is_folder ? walk_contents(walk, &entry) : NULL;
}

static struct err *read_rules(struct arena *arena, struct entry *folder)
{
    const char *path = path_join(arena, folder->path, IGNORE_FILE);
    AUTO_BUF text = { 0 };
    TRY(err_ignore(ERR_NOT_FOUND, file_read(path, IGNORE_BYTES_MAX, &text)));
    return err_wrap(ignore_add(arena, text.data, text.length, folder->depth, &folder->rules), "%s", path);
}

static struct err *walk_contents(const struct walk *walk, struct entry *folder)
{
    struct dirent **entries;
    int count = scandir(folder->path, &entries, NULL, alphasort);
    if (count < 0)
        return err_errno("cannot list %s", folder->path);
    struct err *err = walk->heeds_ignore_files ? read_rules(walk->arena, folder) : NULL;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!err && !text_equal(name, ".") && !text_equal(name, ".."))
            err = walk_entry(walk, folder, name);
        free(entries[i]);
    }
    free(entries);
    return err;
}

struct err *walk_folder(const struct walk *walk, const char *folder)
{
    struct entry top = { .path = folder, .name = "" };
    return stat(folder, &top.status) == 0 ? walk_contents(walk, &top) : err_errno("cannot read %s", folder);
}
