#include "cli/pack.h"

#include <errno.h>
#include <unistd.h>
#include <zip.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/ignore.h"
#include "cli/progress.h"
#include "cli/walk.h"
#include "model_zip/model_zip.h"

struct packer {
    struct arena *arena;
    zip_t *archive;
    int fd;
    zip_error_t failure; /* of writing to it */
    int64_t bytes;
    struct progress_share share;
};

static struct err *add_file(struct packer *packer, const char *path, const char *name)
{
    if (access(path, R_OK) != 0)
        return err_errno("cannot read %s", path);
    zip_source_t *source = zip_source_file(packer->archive, path, 0, -1);
    zip_int64_t index = source ? zip_file_add(packer->archive, name, source, ZIP_FL_ENC_GUESS) : -1;
    if (index < 0) {
        zip_source_free(source);
        return err_new(ERR_INTERNAL, "cannot zip %s: %s", path, zip_strerror(packer->archive));
    }
    zip_set_file_compression(packer->archive, index, ZIP_CM_DEFLATE, 1); /* the default, 9, is slow for little */
    return NULL;
}

static struct err *add_entry(void *context, const char *path, const char *name, const struct stat *status)
{
    struct packer *packer = context;
    packer->bytes += S_ISREG(status->st_mode) ? status->st_size : 0;
    if (packer->bytes > MODEL_ZIP_UNPACKED_MAX || zip_get_num_entries(packer->archive, 0) >= MODEL_ZIP_ENTRIES_MAX)
        return err_new(ERR_INVALID,
                       "at %s the folder passes the limit of %s or %d files; keep data in a bucket instead, and name "
                       "what the job does not need in " IGNORE_FILE,
                       path, text_from_bytes(packer->arena, MODEL_ZIP_UNPACKED_MAX), MODEL_ZIP_ENTRIES_MAX);
    if (S_ISREG(status->st_mode))
        return add_file(packer, path, name);
    if (zip_dir_add(packer->archive, name, ZIP_FL_ENC_GUESS) < 0)
        return err_new(ERR_INTERNAL, "cannot zip %s: %s", path, zip_strerror(packer->archive));
    return NULL;
}

static void on_progress(zip_t *archive, double done, void *context)
{
    (void)archive;
    struct packer *packer = context;
    progress_set(&packer->share, (int64_t)(done * (double)packer->bytes), packer->bytes);
}

static struct err *fill_and_close(struct packer *packer, const char *folder)
{
    TRY(walk_folder(&(struct walk){ packer->arena, .heeds_ignore_files = true, add_entry, packer }, folder));
    if (zip_get_num_entries(packer->archive, 0) == 0)
        return err_new(ERR_INVALID,
                       "the folder %s is empty, or " IGNORE_FILE " leaves out all of it; name the one that holds the "
                       "model's files",
                       folder);
    progress_start("Zipping", 0);
    zip_register_progress_callback_with_state(packer->archive, 0.001, on_progress, NULL, packer);
    bool closed = zip_close(packer->archive) == 0;
    progress_end();
    return closed ? NULL : err_new(ERR_INTERNAL, "cannot zip %s: %s", folder, zip_strerror(packer->archive));
}

static zip_int64_t checked(struct packer *packer, zip_int64_t outcome)
{
    if (outcome < 0)
        zip_error_set(&packer->failure, ZIP_ER_WRITE, errno);
    return outcome;
}

/* The archive, as libzip sees it: empty, until it is written to packer->fd. Left to itself, libzip would write to a
 * named file, which Ctrl-C would leave behind. */
static zip_int64_t on_archive(void *context, void *data, zip_uint64_t length, zip_source_cmd_t command)
{
    struct packer *packer = context;
    const zip_source_args_seek_t *seek = data;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_WRITE:
        for (size_t done = 0; done < length;) { /* a short write has no errno, but the one after it has */
            zip_int64_t written = checked(packer, write(packer->fd, (const char *)data + done, length - done));
            if (written < 0)
                return -1;
            done += written;
        }
        return (zip_int64_t)length;
    case ZIP_SOURCE_SEEK_WRITE:
        return checked(packer, lseek(packer->fd, seek->offset, seek->whence)) < 0 ? -1 : 0;
    case ZIP_SOURCE_TELL_WRITE:
        return checked(packer, lseek(packer->fd, 0, SEEK_CUR));
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&packer->failure, data, length);
    default:
        return 0;
    }
}

struct err *pack_folder(const char *folder, int *zip)
{
    AUTO(arena) scratch = arena_new();
    AUTO_FD fd = -1;
    TRY(file_temporary(&fd));
    struct packer packer = { .arena = scratch, .fd = fd };
    zip_source_t *source = memory_check(zip_source_function_create(on_archive, &packer, NULL));
    packer.archive = memory_check(zip_open_from_source(source, ZIP_TRUNCATE, NULL));
    struct err *err = fill_and_close(&packer, folder);
    if (err)
        zip_discard(packer.archive);
    else
        *zip = fd_take(&fd);
    return err;
}
