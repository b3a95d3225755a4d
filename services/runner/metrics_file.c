#include "runner/metrics_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "collector/collector.h"
#include "tree/tree.h"

/* The file's counts change only if all goes well. */
static struct err *append_lines(struct metrics_file *file, int from)
{
    char block[64 * KIB];
    int64_t bytes = 0, records = 0;
    for (ssize_t count; (count = pread(from, block, sizeof block, bytes)) != 0; bytes += count) {
        if (count < 0 || (count = pwrite(file->fd, block, count, file->bytes + bytes)) < 0)
            return err_errno("cannot keep the records");
        for (ssize_t i = 0; i < count; i++)
            records += block[i] == '\n';
    }
    *file = (struct metrics_file){ file->fd, file->records + records, file->bytes + bytes, 0 };
    return NULL;
}

struct err *metrics_file_fetch(struct metrics_file *file, const struct attempt *attempt, struct link *link)
{
    AUTO(arena) scratch = arena_new();
    AUTO_FD news = -1;
    if (file->fd < 0)
        TRY(attempt_scratch_file(attempt, &file->fd));
    TRY(attempt_scratch_file(attempt, &news));
    TRY(link_download(link, arena_printf(scratch, RUNNER_ROUTE_METRICS "?after=%" PRId64, file->records), news, NULL));
    return append_lines(file, news);
}

struct err *metrics_file_write(struct metrics_file *file, const struct attempt *attempt, struct link *link)
{
    if (file->behind > 0)
        TRY(metrics_file_fetch(file, attempt, link));
    if (file->records == 0)
        return NULL;
    AUTO_FD folder = -1;
    TRY(tree_make_folder(attempt->site.root, LAYOUT_LOG_DIR, &folder));
    AUTO_FD to = openat(folder, COLLECTOR_FILE_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (to < 0)
        return errno == EEXIST ? NULL : err_errno("cannot create it");
    for (off_t at = 0; at < file->bytes;)
        if (sendfile(to, file->fd, &at, file->bytes - at) <= 0) {
            struct err *err = err_errno("cannot write it all");
            unlinkat(folder, COLLECTOR_FILE_NAME, 0); /* or the part would be stored as the whole */
            return err;
        }
    return NULL;
}
