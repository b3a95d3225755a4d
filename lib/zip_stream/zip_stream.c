#include "zip_stream/zip_stream.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdlib.h>

struct zip_stream {
    struct archive *archive;
    locale_t utf8;   /* libarchive marks a name as UTF-8 only under such a locale */
    struct buf *out; /* during a call */
};

static la_ssize_t on_write(struct archive *archive, void *context, const void *bytes, size_t count)
{
    (void)archive;
    struct zip_stream *zip = context;
    if (zip->out)
        buf_append(zip->out, bytes, count);
    return (la_ssize_t)count;
}

struct zip_stream *zip_stream_new(void)
{
    struct zip_stream *zip = memory_new(sizeof *zip);
    zip->archive = memory_check(archive_write_new());
    zip->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    archive_write_set_format_zip(zip->archive);
    archive_write_zip_set_compression_store(zip->archive);
    archive_write_set_bytes_per_block(zip->archive, 0);
    archive_write_open(zip->archive, zip, NULL, on_write, NULL);
    return zip;
}

void zip_stream_free(struct zip_stream *zip)
{
    archive_write_free(zip->archive);
    if (zip->utf8)
        freelocale(zip->utf8);
    free(zip);
}

static struct err *conclude(struct zip_stream *zip, la_ssize_t result)
{
    zip->out = NULL;
    if (result >= ARCHIVE_WARN)
        return NULL;
    return err_new(ERR_INTERNAL, "cannot write the zip: %s", archive_error_string(zip->archive));
}

struct err *zip_stream_entry(struct zip_stream *zip, const char *name, int64_t bytes, int64_t modified_ms,
                             struct buf *out)
{
    locale_t before = uselocale(zip->utf8);
    struct archive_entry *entry = memory_check(archive_entry_new());
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, bytes);
    archive_entry_set_mtime(entry, modified_ms / 1000, 0);
    zip->out = out;
    int result = archive_write_header(zip->archive, entry);
    archive_entry_free(entry);
    uselocale(before);
    return conclude(zip, result);
}

struct err *zip_stream_data(struct zip_stream *zip, const void *bytes, size_t count, struct buf *out)
{
    zip->out = out;
    return conclude(zip, archive_write_data(zip->archive, bytes, count));
}

struct err *zip_stream_finish(struct zip_stream *zip, struct buf *out)
{
    zip->out = out;
    return conclude(zip, archive_write_close(zip->archive));
}
