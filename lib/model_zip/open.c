/* Reading and judging a zip's directory. */
#include "model_zip/entries.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "tree/tree.h"

#define CURE "make one with `zip -r model.zip .` in the model's folder, or give `ffdl train` the folder itself"

struct err *entry_blame(const struct entry *entry, struct err *err)
{
    if (!err_is(err, ERR_INVALID))
        return err_wrap(err, "'%.200s'", entry->name);
    AUTO(err) cause = err;
    return err_new(ERR_INVALID, "the zip's entry '%.200s' is refused: %s; mend or remove it, and zip the folder again",
                   entry->name, cause->message);
}

static struct err *refuse_file(int fd, int zip_code)
{
    static const struct {
        int offset;
        const char *magic, *what;
    } kinds[] = {
        { 0, "\x1f\x8b", "a gzip or .tar.gz file, not a zip" }, { 257, "ustar", "a tar file, not a zip" },
        { 0, "7z\xbc\xaf", "a 7-Zip file, not a zip" },         { 0, "Rar!", "a RAR file, not a zip" },
        { 0, "PK", "a zip that is cut off or damaged" },
    };
    char head[512] = "";
    if (pread(fd, head, sizeof head - 1, 0) == 0)
        return err_new(ERR_INVALID, "the model is an empty file, not a zip; " CURE);
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (text_starts_with(head + kinds[i].offset, kinds[i].magic))
            return err_new(ERR_INVALID, "the model is %s; " CURE, kinds[i].what);
    return err_new(ERR_INVALID, "the model is %s; " CURE, zip_code == ZIP_ER_NOZIP ? "not a zip" : "a damaged zip");
}

static struct err *open_archive(int fd, struct model_zip *zip)
{
    AUTO_FD own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (own < 0)
        return err_errno("cannot open the zip");
    int code = ZIP_ER_NOZIP;
    if (lseek(own, 0, SEEK_END) > 0 && lseek(own, 0, SEEK_SET) == 0)
        zip->archive = zip_fdopen(own, 0, &code);
    if (!zip->archive)
        return refuse_file(fd, code);
    fd_take(&own);
    return NULL;
}

static enum entry_kind kind_of(zip_t *archive, zip_uint64_t index, const char *path)
{
    zip_uint8_t system = 0;
    zip_uint32_t attributes = 0;
    zip_file_get_external_attributes(archive, index, 0, &system, &attributes);
    if (text_ends_with(path, "/"))
        return ENTRY_FOLDER;
    return system == ZIP_OPSYS_UNIX && S_ISLNK(attributes >> 16) ? ENTRY_LINK : ENTRY_FILE;
}

static struct err *check_readable(const zip_stat_t *status)
{
    if (status->encryption_method != ZIP_EM_NONE)
        return err_new(ERR_INVALID, "it has a password");
    if (!zip_compression_method_supported(status->comp_method, 0))
        return err_new(ERR_INVALID, "it is packed with method %d, not with Deflate", status->comp_method);
    return NULL;
}

static struct err *add_entry(struct model_zip *zip, zip_uint64_t index)
{
    zip_stat_t status;
    if (zip_stat_index(zip->archive, index, 0, &status) != 0)
        return err_new(ERR_INVALID, "the model is a damaged zip (%s); " CURE, zip_strerror(zip->archive));
    char *path = arena_strdup(zip->arena, status.name);
    for (char *backslash = path; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    if (text_starts_with(path, "__MACOSX/") || text_equal(path, ".DS_Store"))
        return NULL;
    if (status.size > (zip_uint64_t)(MODEL_ZIP_UNPACKED_MAX - zip->unpacked_bytes))
        return err_new(ERR_INVALID, "the zip unpacks to more than the limit of %s; put large files in a data bucket",
                       text_from_bytes(zip->arena, MODEL_ZIP_UNPACKED_MAX));
    zip->unpacked_bytes += (int64_t)status.size;
    struct entry *entry = ARENA_PUSH(zip->arena, zip->entries, zip->count);
    *entry = (struct entry){ index,     kind_of(zip->archive, index, path), status.name, path, (int64_t)status.size,
                             status.crc };
    return entry_blame(entry, check_readable(&status));
}

/* The longest path of whole folders that all entries start with, but for the entries of those folders themselves. */
static const char *shared_folders(const struct model_zip *zip)
{
    const char *first = NULL;
    size_t length = 0;
    for (size_t i = 0; i < zip->count && !first; i++)
        if (zip->entries[i].kind != ENTRY_FOLDER)
            length = strlen(first = zip->entries[i].path);
    for (size_t i = 0; first && i < zip->count; i++) {
        const struct entry *entry = &zip->entries[i];
        size_t same = 0;
        while (same < length && entry->path[same] == first[same])
            same++;
        if (entry->kind != ENTRY_FOLDER || entry->path[same])
            length = same;
    }
    while (length > 0 && first[length - 1] != '/')
        length--;
    return arena_copy(zip->arena, first, length);
}

static struct err *place_entry(struct model_zip *zip, struct entry *entry)
{
    const char *rest = text_starts_with(entry->path, zip->dropped) ? entry->path + strlen(zip->dropped) : "";
    if (*rest == '/' && !*zip->dropped)
        return err_new(ERR_INVALID, "it is an absolute path, and so would land outside the model's folder");
    TRY(tree_clean_path(zip->arena, rest, &entry->path));
    return *entry->path || entry->kind == ENTRY_FOLDER ? NULL : err_new(ERR_INVALID, "it has no name");
}

/* With the slash sorted first, all that is under a folder follows it directly. Ties keep the zip's order. */
static int compare_paths(const void *left, const void *right)
{
    const struct entry *one = left, *other = right;
    const unsigned char *a = (const unsigned char *)one->path, *b = (const unsigned char *)other->path;
    while (*a && *a == *b)
        a++, b++;
    if (*a == *b)
        return one->index < other->index ? -1 : 1;
    return (*a == '/' ? 1 : 2 * *a) - (*b == '/' ? 1 : 2 * *b);
}

static struct err *check_clash(const struct entry *before, const struct entry *entry)
{
    size_t length = strlen(before->path);
    if (strncmp(before->path, entry->path, length) != 0)
        return NULL;
    if (entry->path[length] == '/' && before->kind != ENTRY_FOLDER)
        return err_new(ERR_INVALID, "it lies under '%.200s', which is a file or a link", before->name);
    if (!entry->path[length] && (before->kind != entry->kind || entry->kind == ENTRY_LINK))
        return err_new(ERR_INVALID, "a file, folder or link of that name comes before it");
    return NULL;
}

static struct err *read_directory(struct model_zip *zip)
{
    zip_int64_t count = zip_get_num_entries(zip->archive, 0);
    if (count > MODEL_ZIP_ENTRIES_MAX)
        return err_new(ERR_INVALID, "the zip has more than the limit of %d entries; put data in a bucket instead",
                       MODEL_ZIP_ENTRIES_MAX);
    for (zip_int64_t i = 0; i < count; i++)
        TRY(add_entry(zip, i));
    zip->dropped = shared_folders(zip);
    for (size_t i = 0; i < zip->count; i++)
        TRY(entry_blame(&zip->entries[i], place_entry(zip, &zip->entries[i])));
    if (zip->count > 0)
        qsort(zip->entries, zip->count, sizeof *zip->entries, compare_paths);
    for (size_t i = 1; i < zip->count; i++)
        TRY(entry_blame(&zip->entries[i], check_clash(&zip->entries[i - 1], &zip->entries[i])));
    return NULL;
}

struct err *model_zip_open(int fd, struct model_zip **out)
{
    AUTO(model_zip) zip = memory_new(sizeof *zip);
    zip->arena = arena_new();
    TRY(open_archive(fd, zip));
    TRY(read_directory(zip));
    *out = TAKE(zip);
    return NULL;
}

void model_zip_summarise(const struct model_zip *zip, struct buf *out)
{
    for (size_t i = 0; i < zip->count; i++) {
        const struct entry *entry = &zip->entries[i];
        if (entry->kind != ENTRY_FOLDER)
            buf_printf(out, "%d %" PRId64 " %" PRIx32 " %s%s%c", entry->kind, entry->bytes, entry->crc, zip->dropped,
                       entry->path, '\0');
    }
}

void model_zip_free(struct model_zip *zip)
{
    if (zip->archive)
        zip_discard(zip->archive);
    arena_free(zip->arena);
    free(zip);
}
