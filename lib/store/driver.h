/* What a kind of store must do. Only lib/store sees this. store.c has checked the names, and adds to each error what
 * was being done and where. */
#pragma once

#include "http_client/http_client.h"
#include "store/store.h"

enum { STORE_PAGE_OBJECTS = 1000, STORE_BUCKETS_MAX = 100000 };

struct store_query {
    const char *bucket, *prefix, *from; /* as store_list takes them, but `prefix` is never NULL */
    int limit;                          /* of the page's objects */
};

struct store_span;

/* Each is as the call of its name in store.h, retries included, but for `fetch`. What they fill in starts empty. */
struct store_ops {
    struct err *(*buckets)(struct store *, struct arena *, struct store_names *);
    struct err *(*ensure_bucket)(struct store *, const char *bucket);
    struct err *(*list)(struct store *, const struct store_query *, struct arena *, struct store_page *);
    struct err *(*stat)(struct store *, const char *bucket, struct arena *, struct store_object *with_key);
    struct err *(*put)(struct store *, const char *bucket, const char *key, int fd, int64_t bytes);
    /* One request for the rest of the span, whose body goes to span_take(). */
    struct err *(*fetch)(struct store *, struct store_span *);
    struct err *(*delete)(struct store *, const char *bucket, const char *key);
};

/* The first member of each driver's own struct, which lives in `arena`. */
struct store {
    const struct store_ops *ops;
    struct arena *arena;
    struct store_config config; /* with the endpoint fit for a message */
    struct http_client *http;
};

/* The drivers. Each takes a `base` that has its arena and its config. */
MUST_USE struct err *s3_open(const struct store *base, struct store **out);
MUST_USE struct err *s3v2_open(const struct store *base, struct store **out);
MUST_USE struct err *swift_open(const struct store *base, struct store **out);
