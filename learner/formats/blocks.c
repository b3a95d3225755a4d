#include "formats/blocks.h"

#include <errno.h>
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
