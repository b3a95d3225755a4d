/* Reads part of a file of any size with a little memory. */
#pragma once

#include "base/err.h"

enum { BLOCK_BYTES = 256 * 1024 };

/* Every block but the last has BLOCK_BYTES, and is aligned for any standard type. */
typedef struct err *block_sink(void *context, const void *bytes, size_t count);

/* ERR_INVALID if the file ends too soon. */
MUST_USE struct err *blocks_read(int fd, int64_t offset, int64_t count, block_sink *sink, void *context);
/* The same, all at once. */
MUST_USE struct err *blocks_read_into(int fd, int64_t offset, size_t count, void *to);
/* The CRC-32 of the first `count` bytes. */
MUST_USE struct err *blocks_checksum(int fd, int64_t count, uint32_t *checksum);
