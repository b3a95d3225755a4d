/* GetObject. The reply's headers are checked before a byte is kept, as a store or proxy may ignore our conditions. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "store/s3.h"

struct fetch {
    struct s3 *s3;
    struct arena *arena;
    struct store_span *span;
    bool checked;
    int64_t object_bytes; /* -1 if the reply does not say */
};

/* NULL for the whole object. */
static const char *range_header(struct arena *arena, const struct store_span *span)
{
    if (span->end >= 0)
        return arena_printf(arena, "bytes=%" PRId64 "-%" PRId64, span->offset, span->end - 1);
    return span->offset ? arena_printf(arena, "bytes=%" PRId64 "-", span->offset) : NULL;
}

static struct err *check_version(struct fetch *fetch)
{
    struct store_span *span = fetch->span;
    const char *etag = s3_bare_etag(fetch->arena, http_client_header(fetch->s3->http, "ETag"));
    if (etag && *span->etag && !text_equal(etag, span->etag))
        return err_new(ERR_CONFLICT, "the object has changed");
    if (etag)
        snprintf(span->etag, sizeof span->etag, "%s", etag);
    return NULL;
}

/* "Content-Range: bytes 100-199/5000", or else the whole object. */
static struct err *check_range(struct fetch *fetch)
{
    const char *range = http_client_header(fetch->s3->http, "Content-Range");
    const char *asked = arena_printf(fetch->arena, "bytes %" PRId64 "-", fetch->span->offset);
    if (range ? !text_starts_with(range, asked) : fetch->span->offset > 0)
        return err_new(ERR_INVALID, "the store did not send the range that was asked for");
    const char *total = range ? strchr(range, '/') : http_client_header(fetch->s3->http, "Content-Length");
    if (!total || !text_to_int(range ? total + 1 : total, &fetch->object_bytes))
        fetch->object_bytes = -1;
    if (fetch->object_bytes >= 0 && fetch->object_bytes < fetch->span->end)
        return err_new(ERR_CONFLICT, "the object is too short");
    return NULL;
}

static struct err *check_once(struct fetch *fetch)
{
    if (fetch->checked)
        return NULL;
    fetch->checked = true;
    TRY(check_version(fetch));
    return check_range(fetch);
}

static struct err *on_bytes(void *context, const void *bytes, size_t count)
{
    struct fetch *fetch = context;
    TRY(check_once(fetch));
    return store_span_take(fetch->span, bytes, count);
}

struct err *s3_fetch(struct store *store, const char *bucket, const char *key, struct store_span *span)
{
    AUTO(arena) scratch = arena_new();
    struct fetch fetch = { .s3 = s3_of(store), .arena = scratch, .span = span };
    const char *etag = s3_bare_etag(scratch, span->etag);
    const struct sigv4_field headers[] = {
        { "range", range_header(scratch, span) },
        { "if-match", etag ? arena_printf(scratch, "\"%s\"", etag) : NULL },
        { 0 },
    };
    struct s3_request request = {
        .method = "GET", .bucket = bucket, .key = key, .headers = headers, .sink = on_bytes, .context = &fetch
    };
    TRY(s3_try(fetch.s3, &request, scratch, &(struct s3_reply){ 0 }));
    TRY(check_once(&fetch));
    if (span->offset < (span->end >= 0 ? span->end : fetch.object_bytes))
        return err_new(ERR_UNAVAILABLE, "the store stopped short of the object's end");
    return NULL;
}
