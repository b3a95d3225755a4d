/* What a kind of store must do. Only lib/store sees this. store.c has checked the names, and adds to each error what
 * was being done and where. */
#pragma once

#include "store/store.h"

enum { STORE_ETAG_MAX = 256 }; /* bytes, with the NUL */

/* The stretch of an object that is still to be read, and where it goes. */
struct store_span {
    int64_t offset, end;       /* `end` is -1 for "to the object's end" */
    char etag[STORE_ETAG_MAX]; /* of the version being read, without quotes; empty until that is known */
    int fd;                    /* each byte goes to its own offset in this file, */
    struct buf *buf;           /* or, unless NULL, is appended to this */
};

/* Delivers the next bytes of the span, and moves it on. */
MUST_USE struct err *store_span_take(struct store_span *span, const void *bytes, size_t count);

/* Each is as the call of its name in store.h, retries included, but for `fetch`. */
struct store_ops {
    struct err *(*ensure_bucket)(struct store *, const char *bucket);
    struct err *(*list)(struct store *, const char *bucket, const char *prefix, const char *from, struct arena *,
                        struct store_page *);
    struct err *(*put)(struct store *, const char *bucket, const char *key, int fd, int64_t bytes);
    /* One try at the rest of the span, which fills in its `etag` before it delivers a byte.
     * ERR_CONFLICT if the object has another ETag, or ends before the span does. */
    struct err *(*fetch)(struct store *, const char *bucket, const char *key, struct store_span *);
    struct err *(*delete)(struct store *, const char *bucket, const char *key);
    void (*close)(struct store *);
};

/* The first member of each driver's own struct, which lives in `arena`. */
struct store {
    const struct store_ops *ops;
    struct arena *arena;
    struct store_config config; /* with the endpoint fit for a message */
};

/* The drivers. Each takes a `base` that lacks only its `ops`. */
MUST_USE struct err *s3_open(const struct store *base, struct store **out);
