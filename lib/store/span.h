/* The stretch of an object that is still to be read, and where it goes. A reply's headers are checked before a byte
 * is kept, as a store or a proxy may ignore the request's conditions. */
#pragma once

#include <nettle/md5.h>

#include "store/wire.h"

struct store_span {
    struct store *store;
    const char *bucket, *key;
    int64_t offset, end;      /* `end` is -1 for "to the object's end" */
    int fd;                   /* each byte goes to its own offset in this file, */
    struct buf *buf;          /* or, unless NULL, is appended to this */
    struct buf unwritten;     /* the bytes before `offset` that the file still lacks */
    char etag[WIRE_ETAG_MAX]; /* of the version being read, without quotes; empty until that is known */
    int64_t object_bytes;     /* likewise, but -1 */
    bool checked;             /* the present reply's headers */
    bool hashed;              /* it is the whole object, `etag` is its MD5, and `md5` has all that was delivered */
    struct md5_ctx md5;
};

/* The whole object, in the version `etag` unless that is NULL or empty. */
struct store_span span_new(struct store *store, const char *bucket, const char *key, const char *etag);

/* The values of the headers Range and If-Match, or NULL where there should be none. */
const char *span_range(struct arena *arena, const struct store_span *span);
const char *span_condition(struct arena *arena, const struct store_span *span);
/* Checks the reply's headers, unless that is done. ERR_CONFLICT if it is of another version, or is too short. */
MUST_USE struct err *span_check(struct store_span *span);
/* A sink whose context is a span: checks, delivers, and moves the span on. */
MUST_USE struct err *span_take(void *span, const void *bytes, size_t count);
/* After each request: writes what span_take has held back, and frees its memory. */
MUST_USE struct err *span_settle(struct store_span *span);
