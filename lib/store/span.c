#include "store/span.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

enum { WRITE_BYTES = 256 << 10 }; /* libcurl delivers 16 KiB at a time, and writing those costs twice as much */

struct store_span span_new(struct store *store, const char *bucket, const char *key, const char *etag)
{
    struct store_span span = { .store = store, .bucket = bucket, .key = key, .end = -1, .fd = -1, .object_bytes = -1 };
    snprintf(span.etag, sizeof span.etag, "%s", etag ?: "");
    md5_init(&span.md5);
    return span;
}

const char *span_range(struct arena *arena, const struct store_span *span)
{
    if (span->end >= 0)
        return arena_printf(arena, "bytes=%" PRId64 "-%" PRId64, span->offset, span->end - 1);
    return span->offset ? arena_printf(arena, "bytes=%" PRId64 "-", span->offset) : NULL;
}

const char *span_condition(struct arena *arena, const struct store_span *span)
{
    const char *etag = wire_bare_etag(arena, span->etag);
    return etag ? arena_printf(arena, "\"%s\"", etag) : NULL;
}

static struct err *check_version(struct store_span *span, struct arena *arena)
{
    const char *etag = wire_bare_etag(arena, http_client_header(span->store->http, "ETag"));
    if (etag && *span->etag && !text_equal(etag, span->etag))
        return wire_unmet(412);
    if (etag)
        snprintf(span->etag, sizeof span->etag, "%s", etag);
    if (span->offset == 0 && span->end < 0)
        span->hashed = wire_md5(span->store, arena);
    return NULL;
}

/* "Content-Range: bytes 100-199/5000", or else the whole object. */
static struct err *check_range(struct store_span *span, struct arena *arena)
{
    const char *range = http_client_header(span->store->http, "Content-Range");
    const char *asked = arena_printf(arena, "bytes %" PRId64 "-", span->offset);
    if (range ? !text_starts_with(range, asked) : span->offset > 0)
        return err_new(ERR_INVALID, "the store did not send the range that was asked for");
    const char *total = range ? strchr(range, '/') : http_client_header(span->store->http, "Content-Length");
    int64_t bytes;
    if (!total || !text_to_int(range ? total + 1 : total, &bytes))
        return NULL;
    if (span->object_bytes >= 0 && bytes != span->object_bytes)
        return wire_unmet(412);
    span->object_bytes = bytes;
    return bytes < span->end ? wire_unmet(416) : NULL;
}

struct err *span_check(struct store_span *span)
{
    if (span->checked)
        return NULL;
    AUTO(arena) scratch = arena_new();
    span->checked = true;
    TRY(check_version(span, scratch));
    return check_range(span, scratch);
}

static struct err *write_out(struct store_span *span)
{
    const struct buf *bytes = &span->unwritten;
    for (size_t left = bytes->length; left;) {
        ssize_t written = pwrite(span->fd, bytes->data + bytes->length - left, left, span->offset - left);
        if (written < 0 && errno != EINTR)
            return err_errno("cannot write the file");
        left -= MAX(written, 0);
    }
    buf_truncate(&span->unwritten, 0);
    return NULL;
}

struct err *span_take(void *context, const void *bytes, size_t count)
{
    struct store_span *span = context;
    TRY(span_check(span));
    int64_t end = span->end >= 0 ? span->end : span->object_bytes;
    if (end >= 0 && (int64_t)count > end - span->offset)
        return err_new(ERR_INVALID, "the store sent more than was asked for");
    if (span->hashed)
        md5_update(&span->md5, count, bytes);
    buf_append(span->buf ?: &span->unwritten, bytes, count);
    span->offset += count;
    return span->unwritten.length >= WRITE_BYTES ? write_out(span) : NULL;
}

struct err *span_settle(struct store_span *span)
{
    struct err *err = write_out(span);
    buf_release(&span->unwritten);
    return err;
}
