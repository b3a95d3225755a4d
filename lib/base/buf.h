/* Bytes that grow. `{ 0 }` is an empty one, and a NUL always follows the last byte. */
#pragma once

#include <stdarg.h>

#include "base/base.h"

struct buf {
    char *data;
    size_t length, capacity;
};

#define AUTO_BUF __attribute__((cleanup(buf_release))) struct buf

/* Makes room for `count` more bytes, so that it need not grow by steps. */
void buf_reserve(struct buf *buf, size_t count);
void buf_append(struct buf *buf, const void *bytes, size_t count);
void buf_puts(struct buf *buf, const char *text);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF(2, 3);
void buf_vprintf(struct buf *buf, const char *format, va_list args) PRINTF(2, 0);
/* Keeps the first `length` bytes, which it must have, and its memory. */
void buf_truncate(struct buf *buf, size_t length);
/* Frees the memory and leaves an empty buf. */
void buf_release(struct buf *buf);

static inline const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}
