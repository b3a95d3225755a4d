#include "store/download.h"

#include <strings.h>
#include <unistd.h>

#include "base/text.h"
#include "store/md5.h"
#include "store/retry.h"

enum { STARTS_MAX = 3 }; /* of one object, if it arrives damaged or is replaced on the way */

static int64_t span_end(const struct store_span *span)
{
    return span->end >= 0 ? span->end : span->object_bytes;
}

static struct err *fetch_once(struct store_span *span)
{
    span->checked = false;
    AUTO(err) err = span->store->ops->fetch(span->store, span);
    TRY(span_settle(span));
    TRY(TAKE(err) ?: span_check(span));
    return span->offset < span_end(span) ? err_new(ERR_UNAVAILABLE, "the store stopped short of the object's end")
                                         : NULL;
}

/* A try that brings bytes renews the patience, so a long transfer outlasts any number of breaks. */
struct err *download_span(struct store_span *span)
{
    struct retry retry = retry_new(&span->store->config);
    struct err *err;
    do {
        int64_t before = span->offset;
        err = fetch_once(span);
        if (span->offset == before)
            continue;
        if (span->offset == span_end(span))
            return err_ignore(ERR_UNAVAILABLE, err);
        if (!*span->etag)
            return err; /* nothing would show that the rest came from the same version */
        retry = retry_new(&span->store->config);
    } while (retry_again(&retry, &err));
    return err;
}

/* Swift's S3 layer gives a dynamic large object an ETag that is no MD5, and no header that says so. Only the listing,
 * in which it is empty, gives it away. */
static bool listed_as_empty(const struct store_span *span)
{
    AUTO(arena) scratch = arena_new();
    struct store_query query = { .bucket = span->bucket, .prefix = span->key, .limit = 1 };
    struct store_page page = { 0 };
    AUTO(err) err = span->store->ops->list(span->store, &query, scratch, &page);
    return !err && page.count && text_equal(page.objects[0].key, span->key) && page.objects[0].bytes == 0;
}

static bool is_damaged(struct store_span *span)
{
    if (!span->hashed || strcasecmp(md5_finish(&span->md5).hex, span->etag) == 0)
        return false;
    return span->offset == 0 || !listed_as_empty(span);
}

struct err *download_object(struct store *store, const char *bucket, const char *key, const struct store_object *listed,
                            int fd)
{
    for (int start = 1;; start++) {
        struct store_span span = span_new(store, bucket, key, listed ? listed->etag : NULL);
        span.fd = fd;
        span.object_bytes = listed ? listed->bytes : -1;
        AUTO(err) err = download_span(&span);
        bool replaced = err_is(err, ERR_CONFLICT) && !listed;
        bool damaged = !err && is_damaged(&span);
        if (!replaced && !damaged)
            return TAKE(err);
        if (ftruncate(fd, 0) != 0)
            return err_errno("cannot empty the file");
        if (start == STARTS_MAX && replaced)
            return err_as(ERR_UNAVAILABLE, err_wrap(TAKE(err), "the object keeps changing, or must be uploaded again"));
        if (start == STARTS_MAX)
            return err_new(ERR_UNAVAILABLE, "the object keeps arriving damaged: its MD5 is not its ETag");
    }
}
