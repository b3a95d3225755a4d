/* What the files of the S3 driver share. */
#pragma once

#include "http_client/http_client.h"
#include "store/driver.h"
#include "store/sigv4.h"
#include "store/xml.h"

struct s3 {
    struct store store;
    struct http_client *http;
    const char *host; /* as in the Host header */
};

static inline struct s3 *s3_of(struct store *store)
{
    return (struct s3 *)store;
}

struct s3_request {
    const char *method, *bucket;
    const char *key;                           /* NULL for the bucket itself */
    const struct sigv4_field *query, *headers; /* or NULL */
    const struct http_body *body;              /* or NULL */
    const char *expect;                        /* the root of the XML that success brings; NULL if it brings none */
    /* Takes the body of a success in place of that, unless NULL. */
    struct err *(*sink)(void *context, const void *bytes, size_t count);
    void *context;
    bool parting; /* sent even after a cancel, but neither retried nor waited for long */
};

struct s3_reply {
    const struct xml *document; /* if one was expected */
    const char *code;           /* the store's name for its refusal, or NULL */
};

/* s3_request.c */

struct s3_wire {
    const char *url;
    const char **headers;
};

/* Where the request goes and with which headers. Pure. */
struct s3_wire s3_address(const struct s3 *s3, const struct s3_request *request, time_t now, struct arena *arena);
/* One try; a refusal is an error. What `reply` points to lives in `arena`. */
MUST_USE struct err *s3_try(struct s3 *s3, const struct s3_request *request, struct arena *arena,
                            struct s3_reply *reply);
/* The same, retried. */
MUST_USE struct err *s3_call(struct s3 *s3, const struct s3_request *request, struct arena *arena,
                             struct s3_reply *reply);
/* An ETag without its quotes; NULL if `etag` is NULL, or not fit to be sent back. */
const char *s3_bare_etag(struct arena *arena, const char *etag);

/* s3_refusal.c */

/* The error for a reply of this status. `document` is its body, or NULL. */
MUST_USE struct err *s3_refusal(const struct store_config *config, int status, const struct xml *document);

/* s3_list.c */

MUST_USE struct err *s3_read_page(const struct xml *listing, struct arena *arena, struct store_page *page);
MUST_USE struct err *s3_list(struct store *store, const char *bucket, const char *prefix, const char *from,
                             struct arena *arena, struct store_page *page);

/* s3_put.c */

/* The size of each part, but the last, of an object of this size. */
int64_t s3_part_bytes(int64_t bytes);
MUST_USE struct err *s3_put(struct store *store, const char *bucket, const char *key, int fd, int64_t bytes);

/* s3_fetch.c */

MUST_USE struct err *s3_fetch(struct store *store, const char *bucket, const char *key, struct store_span *span);
