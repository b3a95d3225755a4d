/* Listings. Each page goes on after the last name of the one before, and a page that is not full is the last. */
#include "base/text.h"
#include "store/swift.h"

static struct err *read_entries(struct swift *swift, const struct store_query *query, json_t **entries,
                                const char **next)
{
    AUTO(arena) scratch = arena_new();
    struct swift_request request = {
        .method = "GET",
        .container = query->bucket,
        .query = arena_printf(scratch, "format=json&limit=%d&prefix=%s&marker=%s", query->limit,
                              http_escape(scratch, query->prefix, ""), http_escape(scratch, query->from ?: "", "")),
        .list = entries,
    };
    TRY(swift_call(swift, &request));
    size_t count = json_array_size(*entries);
    for (size_t i = 0; i < count; i++)
        if (text_empty(json_member_text(json_array_get(*entries, i), "name")))
            return err_new(ERR_INVALID, "entry %zu of the listing has no name", i + 1);
    *next = count < (size_t)query->limit ? NULL : json_member_text(json_array_get(*entries, count - 1), "name");
    return NULL;
}

/* A dynamic large object, and a link, are listed as the empty objects that they are stored as. */
static struct err *look_behind(struct swift *swift, const char *container, struct arena *arena,
                               struct store_object *object)
{
    AUTO(err) err =
        swift_call(swift, &(struct swift_request){ .method = "HEAD", .container = container, .key = object->key });
    if (err_is(err, ERR_NOT_FOUND) || err_is(err, ERR_FORBIDDEN))
        return NULL; /* for whoever reads it to find out */
    int64_t listed_ms = object->modified_ms;
    TRY(TAKE(err) ?: wire_describe(&swift->store, arena, object));
    object->modified_ms = listed_ms;
    return NULL;
}

static struct err *read_object(struct swift *swift, const char *container, const json_t *entry, struct arena *arena,
                               struct store_object *object)
{
    /* Other programs mark a folder by its type, and S3's way is a slash. */
    const char *name = json_member_text(entry, "name"), *type = json_member_text(entry, "content_type") ?: "";
    object->bytes = json_member_int(entry, "bytes");
    bool folder =
        !object->bytes && (text_starts_with(type, "application/directory") || text_starts_with(type, "text/directory"));
    object->key = arena_printf(arena, "%s%s", name, folder && !text_ends_with(name, "/") ? "/" : "");
    /* The `hash` of a static large object is its manifest's. */
    object->etag = wire_bare_etag(arena, json_member_text(entry, "slo_etag") ?: json_member_text(entry, "hash")) ?: "";
    if (object->bytes < 0 || !wire_time(json_member_text(entry, "last_modified"), &object->modified_ms))
        return err_new(ERR_INVALID, "an entry of the listing has no good size or time");
    return object->bytes || text_ends_with(object->key, "/") ? NULL : look_behind(swift, container, arena, object);
}

struct err *swift_list(struct store *store, const struct store_query *query, struct arena *arena,
                       struct store_page *page)
{
    json_auto_t *entries = NULL;
    const char *next = NULL;
    TRY(read_entries(swift_of(store), query, &entries, &next));
    page->next = arena_strdup(arena, next);
    for (size_t i = 0; i < json_array_size(entries); i++)
        TRY(read_object(swift_of(store), query->bucket, json_array_get(entries, i), arena,
                        ARENA_PUSH(arena, page->objects, page->count)));
    return NULL;
}

struct err *swift_buckets(struct store *store, struct arena *arena, struct store_names *names)
{
    struct store_query query = { .prefix = "", .limit = STORE_PAGE_OBJECTS };
    while (names->count < STORE_BUCKETS_MAX) {
        json_auto_t *entries = NULL;
        const char *next = NULL;
        TRY(read_entries(swift_of(store), &query, &entries, &next));
        for (size_t i = 0; i < json_array_size(entries); i++)
            *ARENA_PUSH(arena, names->items, names->count) =
                json_member_copy(arena, json_array_get(entries, i), "name");
        if (!next)
            return NULL;
        query.from = arena_strdup(arena, next);
    }
    return err_new(ERR_INVALID, "there are %d or more", STORE_BUCKETS_MAX);
}
