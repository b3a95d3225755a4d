#include "runner/fetch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "runner/crew.h"
#include "tree/tree.h"
#include "json/json.h"

/* An ETag is only its server's word, so the name says who was asked. In Swift each account has its own containers. */
static struct digest cache_name(const struct fetch *fetch, const struct store_object *object)
{
    const struct store_config *config = fetch->config;
    json_auto_t *name =
        memory_check(json_pack("[s i i s? s? s? s? s s s I I]", config->endpoint, config->protocol, config->addressing,
                               config->region, config->protocol == STORE_SPEAKS_SWIFT ? config->access_key : NULL,
                               config->domain, config->project_id, fetch->inventory->container.bucket, object->key,
                               object->etag, (json_int_t)object->bytes, (json_int_t)object->modified_ms));
    AUTO_FREE char *text = memory_check(json_dumps(name, JSON_COMPACT));
    return digest_of(text, strlen(text));
}

static struct digest reader_of(const struct fetch *fetch)
{
    const char *access_key = fetch->config->access_key ?: "";
    return digest_of(access_key, strlen(access_key));
}

/* To list an object is not to be allowed to read it, and nor quite is to see its headers: Amazon shows those to keys
 * that may not decrypt it. So keys other than the ones that fetched it must read a byte. */
static struct err *check_access(const struct fetch *fetch, struct store *store, const struct store_object *listed,
                                struct digest reader)
{
    const char *bucket = fetch->inventory->container.bucket;
    if (!digest_equal(reader, reader_of(fetch)) && listed->bytes > 0) {
        AUTO_BUF first = { 0 };
        return store_read(store, bucket, listed->key, listed->etag, 0, 1, &first);
    }
    AUTO(arena) scratch = arena_new();
    struct store_object now;
    TRY(store_stat(store, bucket, listed->key, scratch, &now));
    return text_equal(now.etag, listed->etag) && now.bytes == listed->bytes
               ? NULL
               : err_new(ERR_CONFLICT, "the object has changed");
}

static struct err *empty(int fd)
{
    return ftruncate(fd, 0) == 0 ? NULL : err_errno("cannot empty the file");
}

/* A refusal is only a miss: the download that follows will tell it better. */
static struct err *try_cache(struct fetch *fetch, struct store *store, const struct transfer *transfer,
                             struct digest name, bool *served)
{
    struct digest reader;
    AUTO_FD entry = cache_find(fetch->cache, name, transfer->object.bytes, &reader);
    if (entry < 0)
        return NULL;
    AUTO(err) refusal = check_access(fetch, store, &transfer->object, reader);
    if (refusal)
        return refusal->kind == ERR_UNAVAILABLE || refusal->kind == ERR_CANCELLED ? TAKE(refusal) : NULL;
    if (log_err(err_wrap(cache_copy(entry, transfer->object.bytes, transfer->fd), "the cache")))
        return empty(transfer->fd);
    fetch->tally->cached++;
    fetch->tally->cached_bytes += transfer->object.bytes;
    *served = true;
    return NULL;
}

static struct err *fill_file(struct fetch *fetch, struct store *store, const struct transfer *transfer)
{
    const struct store_object *object = &transfer->object;
    const char *bucket = fetch->inventory->container.bucket;
    const struct digest name = cache_name(fetch, object);
    bool cacheable = fetch->cache && *object->etag, served = false;
    if (cacheable)
        TRY(try_cache(fetch, store, transfer, name, &served));
    if (served)
        return NULL;
    AUTO(err) err = store_get_listed(store, bucket, object, transfer->fd);
    if (err_is(err, ERR_CONFLICT)) {
        fetch->tally->changed++;
        return empty(transfer->fd) ?: store_get(store, bucket, object->key, transfer->fd);
    }
    if (!err && cacheable && fetch->fill_cache)
        cache_keep(fetch->cache, name, reader_of(fetch), transfer->fd, object->bytes);
    return TAKE(err);
}

static struct err *fill_or_name(void *fetch, struct store *store, const struct transfer *transfer)
{
    return err_wrap(fill_file(fetch, store, transfer), "the object '%s'", transfer->object.key);
}

struct placing {
    struct fetch *fetch;
    struct crew *crew;
};

/* Files are made here, in the listing's order, so that the outcome of a clash does not hang on which thread is faster.
 */
static struct err *place_object(void *context, const struct store_object *object)
{
    const struct placing *placing = context;
    const struct fetch *fetch = placing->fetch;
    const char *path = inventory_path(fetch->inventory, object);
    bool is_folder = inventory_marks_folder(fetch->inventory, object);
    AUTO_FD fd = -1;
    TRY(err_wrap(is_folder ? tree_make_folder(fetch->folder, path, &fd)
                           : tree_create_file(fetch->folder, path, 0644, &fd),
                 "the object '%s'", object->key));
    return is_folder ? NULL : crew_give(placing->crew, (struct transfer){ .object = *object, .fd = fd_take(&fd) });
}

struct err *fetch_all(struct fetch *fetch)
{
    AUTO(crew) crew = crew_new(fetch->config, fill_or_name, fetch);
    TRY(inventory_each(fetch->inventory, place_object, &(struct placing){ fetch, crew }));
    return crew_finish(crew);
}
