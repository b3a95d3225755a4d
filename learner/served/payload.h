/* A tensor of a request or a reply, whichever protocol carries it. */
#pragma once

#include <math.h>

#include "base/buf.h"
#include "served/item.h"

/* The Open Inference Protocol's. */
enum datatype {
    DATATYPE_BOOL,
    DATATYPE_UINT8,
    DATATYPE_UINT16,
    DATATYPE_UINT32,
    DATATYPE_UINT64,
    DATATYPE_INT8,
    DATATYPE_INT16,
    DATATYPE_INT32,
    DATATYPE_INT64,
    DATATYPE_FP16,
    DATATYPE_FP32,
    DATATYPE_FP64,
    DATATYPE_BYTES,
};
extern const char *const datatype_names[];

MUST_USE struct err *datatype_read(const char *name, enum datatype *type);
/* 0 for BYTES. */
size_t datatype_bytes(enum datatype type);

struct payload {
    const char *name; /* NULL if the protocol gives it none */
    struct shape shape;
    const struct item *items; /* its elements, of any kinds; or else they are: */
    const void *raw;          /* little-endian, at any alignment */
    enum datatype type;       /* of those */
};

/* Appends an axis. ERR_INVALID unless its length is a whole number from 1, and the shape stays within the limits. */
MUST_USE struct err *payload_add_axis(struct payload *payload, double length);
/* Sets the shape and the elements from nested lists or a lone value, which item_flatten() spoils. */
MUST_USE struct err *payload_take_nested(struct payload *payload, struct item *item);
/* These come once the shape is set, and refuse elements that do not fill it. */
MUST_USE struct err *payload_check_count(const struct payload *payload, size_t count);
/* Borrows the bytes. Each element of BYTES is its length in four bytes, and then itself. */
MUST_USE struct err *payload_take_raw(struct arena *arena, struct payload *payload, const void *bytes, size_t count);
/* The reverse. */
void payload_put_raw(const struct payload *payload, struct buf *out);

double payload_raw_number(const struct payload *payload, int64_t index);

/* NaN also for an element that is not a number. */
static inline double payload_number(const struct payload *payload, int64_t index)
{
    if (!payload->items)
        return payload_raw_number(payload, index);
    const struct item *item = &payload->items[index];
    return item->kind == ITEM_NUMBER || item->kind == ITEM_BOOL ? item->number : NAN;
}

/* An element as UTF-8 with no NUL, in `arena`. A number is written out, and null or NaN is empty. */
MUST_USE struct err *payload_text(struct arena *arena, const struct payload *payload, int64_t index, const char **text);
/* "[2, 28, 28]". */
const char *payload_shape_text(struct arena *arena, const struct shape *shape);
