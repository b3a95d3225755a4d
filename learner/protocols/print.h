/* JSON for replies, written as it goes. */
#pragma once

#include <string.h>

#include "served/payload.h"

/* As buf_append() and buf_puts(), but a reply is so many short pieces that it pays to have these inline. */
static inline void print_bytes(struct buf *out, const char *bytes, size_t count)
{
    if (out->length + count >= out->capacity)
        buf_reserve(out, count);
    memcpy(out->data + out->length, bytes, count);
    out->data[out->length += count] = '\0';
}

static inline void print_text(struct buf *out, const char *text)
{
    print_bytes(out, text, strlen(text));
}

/* `text` is UTF-8. */
void print_string(struct buf *out, const char *text);
void print_integer(struct buf *out, int64_t number);
/* It is finite, and reads back as the same float. */
void print_float(struct buf *out, float number);
void print_shape(struct buf *out, const struct shape *shape);
/* The elements of an output, which are FP32, INT64 or texts: as one list, or as lists within lists. */
void print_flat(struct buf *out, const struct payload *payload);
void print_nested(struct buf *out, const struct payload *payload);
