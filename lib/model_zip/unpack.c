/* Reading a zip's contents, to check them or to write them out. */
#include "model_zip/entries.h"

#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "tree/tree.h"

/* Writes to `fd` unless it is negative, and to `kept` unless it is NULL. */
static struct err *copy_open_entry(zip_file_t *file, int64_t declared, int fd, struct buf *kept)
{
    char block[64 * KIB];
    for (int64_t left = declared;;) {
        zip_int64_t count = zip_fread(file, block, sizeof block);
        if (count < 0)
            return err_new(ERR_INVALID, "it is damaged (%s)", zip_file_strerror(file));
        if (count > left || (count == 0 && left > 0))
            return err_new(ERR_INVALID, "it is not of the size that the zip states");
        if (count == 0)
            return NULL;
        left -= count;
        if (fd >= 0)
            TRY(file_write_all(fd, block, count));
        if (kept)
            buf_append(kept, block, count);
    }
}

static struct err *copy_entry(struct model_zip *zip, const struct entry *entry, int fd, struct buf *kept)
{
    zip_file_t *file = zip_fopen_index(zip->archive, entry->index, 0);
    if (!file)
        return err_new(ERR_INVALID, "it is damaged (%s)", zip_strerror(zip->archive));
    struct err *err = copy_open_entry(file, entry->bytes, fd, kept);
    zip_fclose(file);
    return err;
}

/* A link means something only inside the container, and nothing is ever written through one, so it may point
 * anywhere: a virtual environment's `python` points to /usr. */
static struct err *read_target(struct model_zip *zip, const struct entry *entry, struct buf *target)
{
    if (entry->bytes == 0 || entry->bytes >= PATH_MAX)
        return err_new(ERR_INVALID, "it is a link with no usable target");
    return copy_entry(zip, entry, -1, target);
}

static struct err *verify_entry(struct model_zip *zip, const struct entry *entry)
{
    AUTO_BUF target = { 0 };
    return entry->kind == ENTRY_LINK ? read_target(zip, entry, &target) : copy_entry(zip, entry, -1, NULL);
}

struct err *model_zip_verify(struct model_zip *zip)
{
    for (size_t i = 0; i < zip->count && zip->unpacked_bytes <= MODEL_ZIP_VERIFIED_MAX; i++)
        TRY(entry_blame(&zip->entries[i], verify_entry(zip, &zip->entries[i])));
    return NULL;
}

static struct err *unpack_entry(struct model_zip *zip, const struct entry *entry, int folder)
{
    AUTO_FD fd = -1;
    AUTO_BUF target = { 0 };
    if (entry->kind == ENTRY_FOLDER)
        return tree_make_folder(folder, entry->path, &fd);
    if (entry->kind == ENTRY_LINK) {
        TRY(read_target(zip, entry, &target));
        return tree_create_link(folder, entry->path, buf_text(&target));
    }
    TRY(tree_create_file(folder, entry->path, 0755, &fd));
    return copy_entry(zip, entry, fd, NULL);
}

struct err *model_zip_unpack(struct model_zip *zip, int folder)
{
    for (size_t i = 0; i < zip->count; i++)
        TRY(entry_blame(&zip->entries[i], unpack_entry(zip, &zip->entries[i], folder)));
    return NULL;
}
