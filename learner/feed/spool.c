#include "feed/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define DIRTY_BYTES_MAX (8 * MIB)

/* The file holds each field of all the samples in turn. */
struct spool {
    struct reader reader;
    const struct samples *samples;
    int fd;
    int64_t dirty_bytes;
};

/* Small enough to stay in the cache, unless that would be too few images to share among threads. */
static int64_t chunk_samples(const struct samples *samples)
{
    int64_t bytes = samples_bytes(samples);
    return MIN(samples->count, MAX(divide_up(512 * KIB, bytes), MIN(64, 8 * MIB / bytes)));
}

int64_t spool_pour_bytes(const struct samples *samples)
{
    return chunk_samples(samples) * samples_bytes(samples);
}

struct err *spool_pour(const struct samples *samples, spool_sink *sink, void *context)
{
    AUTO(arena) scratch = arena_new();
    int64_t chunk = chunk_samples(samples);
    void **fields = samples_new_buffers(scratch, samples, chunk);
    for (int64_t first = 0; first < samples->count; first += chunk) {
        int64_t count = MIN(samples->count - first, chunk);
        TRY(samples_read(samples, first, count, fields));
        TRY(sink(context, first, count, fields));
    }
    return NULL;
}

static struct err *transfer(const struct spool *spool, bool write, int64_t first, int64_t count, void *const *fields)
{
    int64_t start = 0;
    for (size_t i = 0; i < spool->samples->n_fields; i++) {
        int64_t bytes = field_bytes(&spool->samples->schema->fields[i]);
        for (int64_t done = 0, moved; done < count * bytes; done += MAX(moved, 0)) {
            char *at = (char *)fields[i] + done;
            int64_t left = count * bytes - done, offset = start + first * bytes + done;
            moved = write ? pwrite(spool->fd, at, left, offset) : pread(spool->fd, at, left, offset);
            if (moved == 0 || (moved < 0 && errno != EINTR))
                return err_errno("cannot %s the decoded data in %s", write ? "write" : "read", file_temporary_folder());
        }
        start += spool->samples->count * bytes;
    }
    return NULL;
}

/* Pages that wait to be written count against a cgroup's memory and cannot be dropped, so few are left waiting. */
static struct err *write_chunk(void *context, int64_t first, int64_t count, void *const *fields)
{
    struct spool *spool = context;
    spool->dirty_bytes += count * samples_bytes(spool->samples);
    if (spool->dirty_bytes > DIRTY_BYTES_MAX) {
        sync_file_range(spool->fd, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE);
        spool->dirty_bytes = 0;
    }
    return transfer(spool, true, first, count, fields);
}

/* A spool is never split, so the rows follow each other. */
static struct err *read_rows(struct reader *reader, const int32_t *rows, int64_t count, void *const *to)
{
    return transfer((struct spool *)reader, false, rows[0], count, to);
}

static void close_spool(struct reader *reader)
{
    fd_cleanup(&((struct spool *)reader)->fd);
}

static struct err *check_room(struct spool *spool, int64_t *spare_memory)
{
    int64_t bytes = spool->samples->count * samples_bytes(spool->samples);
    struct statfs system;
    if (fstatfs(spool->fd, &system) != 0)
        return NULL;
    bool in_memory = system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC;
    *spare_memory -= in_memory ? bytes : 0;
    bool too_big_for_memory = in_memory && *spare_memory < 0;
    if (!too_big_for_memory && (system.f_blocks == 0 || bytes <= (int64_t)(system.f_bavail * system.f_bsize)))
        return NULL;
    return err_new(ERR_INVALID,
                   "the data does not fit in memory, and decoded it needs %s in %s, which %s; set $TMPDIR to a folder "
                   "on a disk with room, or give the job more memory",
                   text_from_bytes(spool->reader.arena, bytes), file_temporary_folder(),
                   too_big_for_memory ? "is in memory too" : "has less free");
}

struct err *spool_open(const struct samples *samples, int64_t *spare_memory, struct reader **out)
{
    static const struct reader_ops ops = { .read = read_rows, .close = close_spool };
    AUTO(reader) reader = reader_new(&ops, sizeof(struct spool));
    struct spool *spool = (struct spool *)reader;
    spool->samples = samples;
    reader->rows = samples->count;
    reader->in_place = true;
    TRY(file_temporary(&spool->fd));
    TRY(check_room(spool, spare_memory));
    TRY(spool_pour(samples, write_chunk, spool));
    *out = TAKE(reader);
    return NULL;
}
