#include "cli/pack.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

#include "base/file.h"
#include "base/text.h"
#include "model_zip/model_zip.h"

struct packer {
    struct arena *arena;
    zip_t *archive;
    int64_t bytes;
};

/* The folders that the walk is in, innermost first. */
struct ancestor {
    struct stat status;
    const struct ancestor *parent;
    int depth;
};

static struct err *add_contents(struct packer *packer, const char *path, const char *prefix,
                                const struct ancestor *self);

static struct err *add_file(struct packer *packer, const char *path, const char *name, const struct stat *status)
{
    if (access(path, R_OK) != 0)
        return err_errno("cannot read %s", path);
    packer->bytes += status->st_size;
    if (packer->bytes > MODEL_ZIP_UNPACKED_MAX || zip_get_num_entries(packer->archive, 0) >= MODEL_ZIP_ENTRIES_MAX)
        return err_new(ERR_INVALID,
                       "at %s the folder passes the limit of %s or %d files; keep data in a bucket instead", path,
                       text_from_bytes(packer->arena, MODEL_ZIP_UNPACKED_MAX), MODEL_ZIP_ENTRIES_MAX);
    zip_source_t *source = zip_source_file(packer->archive, path, 0, -1);
    zip_int64_t index = source ? zip_file_add(packer->archive, name, source, ZIP_FL_ENC_GUESS) : -1;
    if (index < 0) {
        zip_source_free(source);
        return err_new(ERR_INTERNAL, "cannot zip %s: %s", path, zip_strerror(packer->archive));
    }
    zip_set_file_compression(packer->archive, index, ZIP_CM_DEFLATE, 1); /* the default, 9, is slow for little */
    return NULL;
}

static struct err *add_folder(struct packer *packer, const char *path, const char *name, const struct ancestor *self)
{
    for (const struct ancestor *above = self->parent; above; above = above->parent)
        if (above->status.st_dev == self->status.st_dev && above->status.st_ino == self->status.st_ino) {
            fprintf(stderr, "Warning: %s is left out, since it leads back to a folder that holds it\n", path);
            return NULL;
        }
    if (self->depth >= PACK_DEPTH_MAX)
        return err_new(ERR_INVALID, "%s is more than %d folders deep; flatten it", path, PACK_DEPTH_MAX);
    if (zip_dir_add(packer->archive, name, ZIP_FL_ENC_GUESS) < 0)
        return err_new(ERR_INTERNAL, "cannot zip %s: %s", path, zip_strerror(packer->archive));
    return add_contents(packer, path, arena_printf(packer->arena, "%s/", name), self);
}

static struct err *add_entry(struct packer *packer, const char *path, const char *name, const struct ancestor *parent)
{
    struct ancestor self = { .parent = parent, .depth = parent->depth + 1 };
    bool found = stat(path, &self.status) == 0;
    if (found && S_ISREG(self.status.st_mode))
        return add_file(packer, path, name, &self.status);
    if (found && S_ISDIR(self.status.st_mode))
        return add_folder(packer, path, name, &self);
    fprintf(stderr, "Warning: %s is left out, since it leads to no file or folder\n", path);
    return NULL;
}

static struct err *add_contents(struct packer *packer, const char *path, const char *prefix,
                                const struct ancestor *self)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0)
        return err_errno("cannot list %s", path);
    struct err *err = NULL;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!err && !text_equal(name, ".") && !text_equal(name, ".."))
            err = add_entry(packer, arena_printf(packer->arena, "%s/%s", path, name),
                            arena_printf(packer->arena, "%s%s", prefix, name), self);
        free(entries[i]);
    }
    free(entries);
    return err;
}

static struct err *write_zip(struct arena *arena, const char *folder, const char *path)
{
    struct ancestor top = { 0 };
    if (stat(folder, &top.status) != 0)
        return err_errno("cannot read %s", folder);
    struct packer packer = { .arena = arena, .archive = zip_open(path, ZIP_CREATE | ZIP_EXCL, NULL) };
    if (!packer.archive)
        return err_errno("cannot create %s", path);
    struct err *err = add_contents(&packer, folder, "", &top);
    if (!err && zip_get_num_entries(packer.archive, 0) == 0)
        err = err_new(ERR_INVALID, "the folder %s is empty; name the one that holds the model's files", folder);
    if (!err && zip_close(packer.archive) == 0)
        return NULL;
    if (!err)
        err = err_new(ERR_INTERNAL, "cannot zip %s: %s", folder, zip_strerror(packer.archive));
    zip_discard(packer.archive);
    return err;
}

struct err *pack_folder(const char *folder, int *zip)
{
    /* libzip writes only to a path. */
    AUTO(arena) scratch = arena_new();
    char *place = arena_printf(scratch, "%s/ffdl-XXXXXX", file_temporary_folder());
    if (!mkdtemp(place))
        return err_errno("cannot make a temporary folder in %s", file_temporary_folder());
    const char *path = arena_printf(scratch, "%s/model.zip", place);
    struct err *err = write_zip(scratch, folder, path);
    if (!err && (*zip = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        err = err_errno("cannot open %s", path);
    unlink(path);
    rmdir(place);
    return err;
}
