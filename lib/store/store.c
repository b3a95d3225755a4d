/* What is the same for every kind of store: the checks of names, resumed reads, and the wording of errors. */
#include "store/store.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "store/driver.h"
#include "store/retry.h"

enum { BUCKET_MAX = 255, VERSIONS_MAX = 3 /* of one object, that a download will start on */ };

struct err *store_open(const struct store_config *config, struct store **out)
{
    if (sodium_init() < 0)
        return err_new(ERR_INTERNAL, "libsodium found no source of randomness");
    AUTO(arena) arena = arena_new();
    struct store base = { .arena = arena, .config = *config };
    base.config.endpoint = arena_strdup(arena, config->endpoint);
    base.config.region = arena_strdup(arena, config->region);
    base.config.access_key = arena_strdup(arena, config->access_key);
    base.config.secret_key = arena_strdup(arena, config->secret_key);
    base.config.ca_file = arena_strdup(arena, config->ca_file);
    TRY(s3_open(&base, out));
    arena = NULL;
    return NULL;
}

void store_free(struct store *store)
{
    store->ops->close(store);
    arena_free(store->arena);
}

static struct err *check_bucket(const char *bucket)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    size_t length = strlen(bucket);
    if (length > BUCKET_MAX || strspn(bucket, allowed) != length || strspn(bucket, ".") == length)
        return err_new(ERR_INVALID, "that is no bucket's name; use 1 to %d letters, digits, '.', '_' and '-'",
                       BUCKET_MAX);
    return NULL;
}

static struct err *check_prefix(const char *bucket, const char *prefix)
{
    TRY(check_bucket(bucket));
    if (strlen(prefix) > STORE_KEY_MAX)
        return err_new(ERR_INVALID, "the key is longer than %d bytes; shorten it", STORE_KEY_MAX);
    return text_is_utf8(prefix) ? NULL : err_new(ERR_INVALID, "the key is not UTF-8; rename it");
}

static struct err *check_key(const char *bucket, const char *key)
{
    return *key ? check_prefix(bucket, key) : err_new(ERR_INVALID, "the key is empty; name the object");
}

/* "cannot read data/train.csv at http://127.0.0.1:9000: ..." */
static struct err *explain(struct err *err, const struct store *store, const char *verb, const char *bucket,
                           const char *key)
{
    if (!err)
        return NULL;
    AUTO(arena) scratch = arena_new();
    const char *name = text_printable(scratch, arena_printf(scratch, "%s%s%s", bucket, *key ? "/" : "", key));
    return err_wrap(err, "cannot %s %s at %s", verb, name, store->config.endpoint);
}

struct err *store_ensure_bucket(struct store *store, const char *bucket)
{
    struct err *err = check_bucket(bucket) ?: store->ops->ensure_bucket(store, bucket);
    return explain(err, store, "make the bucket", bucket, "");
}

struct err *store_list(struct store *store, const char *bucket, const char *prefix, const char *from,
                       struct arena *arena, struct store_page *page)
{
    *page = (struct store_page){ 0 };
    prefix = prefix ? prefix : "";
    struct err *err = check_prefix(bucket, prefix) ?: store->ops->list(store, bucket, prefix, from, arena, page);
    return explain(err, store, "list", bucket, prefix);
}

struct err *store_each(struct store *store, const char *bucket, const char *prefix, store_visitor *visit, void *context)
{
    AUTO(arena) tokens = arena_new();
    const char *next = NULL;
    do {
        AUTO(arena) scratch = arena_new();
        struct store_page page;
        TRY(store_list(store, bucket, prefix, next, scratch, &page));
        for (size_t i = 0; i < page.count; i++)
            TRY(visit(context, &page.objects[i]));
        next = arena_strdup(tokens, page.next);
    } while (next);
    return NULL;
}

struct err *store_put(struct store *store, const char *bucket, const char *key, int fd, int64_t bytes)
{
    struct err *err = check_key(bucket, key) ?: store->ops->put(store, bucket, key, fd, bytes);
    return explain(err, store, "store", bucket, key);
}

struct err *store_put_making_bucket(struct store *store, const char *bucket, const char *key, int fd, int64_t bytes)
{
    AUTO(err) err = store_put(store, bucket, key, fd, bytes);
    if (!err_is(err, ERR_NOT_FOUND))
        return TAKE(err);
    TRY(store_ensure_bucket(store, bucket));
    return store_put(store, bucket, key, fd, bytes);
}

struct err *store_delete(struct store *store, const char *bucket, const char *key)
{
    struct err *err = check_key(bucket, key) ?: store->ops->delete (store, bucket, key);
    return explain(err_ignore(ERR_NOT_FOUND, err), store, "delete", bucket, key);
}

struct err *store_span_take(struct store_span *span, const void *bytes, size_t count)
{
    if (span->end >= 0 && (int64_t)count > span->end - span->offset)
        return err_new(ERR_INVALID, "the store sent more than was asked for");
    if (span->buf)
        buf_append(span->buf, bytes, count);
    for (size_t done = 0; !span->buf && done < count;) {
        ssize_t written = pwrite(span->fd, (const char *)bytes + done, count - done, span->offset + done);
        if (written < 0 && errno != EINTR)
            return err_errno("cannot write the file");
        done += MAX(written, 0);
    }
    span->offset += count;
    return NULL;
}

/* A try that brings bytes renews the patience, so a long transfer outlasts any number of breaks. */
static struct err *fetch(struct store *store, const char *bucket, const char *key, struct store_span *span)
{
    struct retry retry = retry_new(&store->config);
    struct err *err;
    do {
        int64_t before = span->offset;
        err = store->ops->fetch(store, bucket, key, span);
        if (span->offset == span->end)
            return err_ignore(ERR_UNAVAILABLE, err);
        if (span->offset > before && !*span->etag)
            return err; /* nothing would show that the rest came from the same version */
        if (span->offset > before)
            retry = retry_new(&store->config);
    } while (retry_again(&retry, &err));
    return err;
}

/* Starts afresh if the object is replaced during a break, so that the file is never a mixture. */
static struct err *download(struct store *store, const char *bucket, const char *key, int fd)
{
    for (int version = 0; version < VERSIONS_MAX; version++) {
        AUTO(err) err = fetch(store, bucket, key, &(struct store_span){ .end = -1, .fd = fd });
        if (!err_is(err, ERR_CONFLICT))
            return TAKE(err);
        if (ftruncate(fd, 0) != 0)
            return err_errno("cannot empty the file");
    }
    return err_new(ERR_UNAVAILABLE, "the object keeps changing");
}

struct err *store_get(struct store *store, const char *bucket, const char *key, int fd)
{
    return explain(check_key(bucket, key) ?: download(store, bucket, key, fd), store, "read", bucket, key);
}

struct err *store_read(struct store *store, const char *bucket, const char *key, const char *etag, int64_t offset,
                       size_t count, struct buf *out)
{
    struct store_span span = { .offset = offset, .end = offset + (int64_t)count, .buf = out };
    snprintf(span.etag, sizeof span.etag, "%s", etag ? etag : "");
    size_t length = out->length;
    struct err *err = check_key(bucket, key);
    if (!err && count)
        err = fetch(store, bucket, key, &span);
    if (err && out->length > length)
        buf_truncate(out, length);
    return explain(err, store, "read", bucket, key);
}
