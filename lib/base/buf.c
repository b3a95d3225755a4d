#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *make_room(struct buf *buf, size_t count)
{
    size_t needed = buf->length + count + 1;
    if (!buf->data || needed > buf->capacity) {
        buf->capacity = MAX(needed, MAX(2 * buf->capacity, 64));
        buf->data = memory_resize(buf->data, buf->capacity);
    }
    return buf->data + buf->length;
}

void buf_reserve(struct buf *buf, size_t count)
{
    *make_room(buf, count) = '\0';
}

void buf_append(struct buf *buf, const void *bytes, size_t count)
{
    char *end = make_room(buf, count);
    if (count > 0)
        memcpy(end, bytes, count);
    buf_truncate(buf, buf->length + count);
}

void buf_puts(struct buf *buf, const char *text)
{
    buf_append(buf, text, strlen(text));
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    int count = vsnprintf(NULL, 0, format, args);
    if (count >= 0)
        buf->length += vsnprintf(make_room(buf, count), (size_t)count + 1, format, again);
    va_end(again);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_vprintf(buf, format, args);
    va_end(args);
}

void buf_truncate(struct buf *buf, size_t length)
{
    buf->length = length;
    if (buf->data)
        buf->data[length] = '\0';
}

void buf_release(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){ 0 };
}
