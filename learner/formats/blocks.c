#include "formats/blocks.h"

#include <errno.h>
#include <isa-l/crc.h>
#include <unistd.h>

struct err *blocks_read_into(int fd, int64_t offset, size_t count, void *to)
{
    for (size_t done = 0; done < count;) {
        ssize_t got = pread(fd, (char *)to + done, count - done, offset + (off_t)done);
        if (got == 0)
            return err_new(ERR_INVALID, "the file is cut off");
        if (got < 0 && errno != EINTR)
            return err_errno("cannot read");
        done += MAX(got, 0);
    }
    return NULL;
}

struct err *blocks_read(int fd, int64_t offset, int64_t count, block_sink *sink, void *context)
{
    AUTO_FREE char *block = memory_new(MIN(count + 1, BLOCK_BYTES));
    for (int64_t done = 0; done < count; done += BLOCK_BYTES) {
        size_t bytes = MIN(count - done, BLOCK_BYTES);
        TRY(blocks_read_into(fd, offset + done, bytes, block));
        TRY(sink(context, block, bytes));
    }
    return NULL;
}

static struct err *add_to_checksum(void *context, const void *bytes, size_t count)
{
    uint32_t *checksum = context;
    *checksum = crc32_gzip_refl(*checksum, bytes, count);
    return NULL;
}

struct err *blocks_checksum(int fd, int64_t count, uint32_t *checksum)
{
    *checksum = 0;
    return blocks_read(fd, 0, count, add_to_checksum, checksum);
}
