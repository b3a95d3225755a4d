/* The Swift driver: its table, and the calls that need no file of their own. */
#include "store/swift.h"

#include "store/span.h"

/* Swift has the same 404 for a missing object and a missing container. */
static struct err *blame_container(struct swift *swift, const char *container, struct err *failure)
{
    AUTO(err) err = failure;
    if (!err_is(err, ERR_NOT_FOUND))
        return TAKE(err);
    AUTO(err) missing = swift_try(swift, &(struct swift_request){ .method = "HEAD", .container = container });
    return err_is(missing, ERR_NOT_FOUND) ? TAKE(missing) : TAKE(err);
}

/* Looks first, as those who may write to a container need not be allowed to make it. */
static struct err *swift_ensure_bucket(struct store *store, const char *container)
{
    AUTO(err) missing =
        swift_call(swift_of(store), &(struct swift_request){ .method = "HEAD", .container = container });
    if (!err_is(missing, ERR_NOT_FOUND))
        return TAKE(missing);
    struct swift_request request = { .method = "PUT",
                                     .container = container,
                                     .body = &(struct http_body){ .bytes = "" } };
    return swift_call(swift_of(store), &request);
}

static struct err *swift_stat(struct store *store, const char *container, struct arena *arena,
                              struct store_object *object)
{
    struct swift_request request = { .method = "HEAD", .container = container, .key = object->key };
    TRY(blame_container(swift_of(store), container, swift_call(swift_of(store), &request)));
    return wire_describe(store, arena, object);
}

static struct err *swift_fetch(struct store *store, struct store_span *span)
{
    AUTO(arena) scratch = arena_new();
    const char *range = span_range(scratch, span), *condition = span_condition(scratch, span);
    struct swift_request request = {
        .method = "GET",
        .container = span->bucket,
        .key = span->key,
        .headers = { range ? arena_printf(scratch, "Range: %s", range) : NULL,
                     condition ? arena_printf(scratch, "If-Match: %s", condition) : NULL },
        .sink = span_take,
        .context = span,
    };
    return blame_container(swift_of(store), span->bucket, swift_try(swift_of(store), &request));
}

static const struct store_ops swift_ops = {
    .buckets = swift_buckets,
    .ensure_bucket = swift_ensure_bucket,
    .list = swift_list,
    .stat = swift_stat,
    .put = swift_put,
    .fetch = swift_fetch,
    .delete = swift_delete,
};

struct err *swift_open(const struct store *base, struct store **out)
{
    struct swift *swift = ARENA_NEW(base->arena, struct swift, 1);
    swift->store = *base;
    swift->store.ops = &swift_ops;
    TRY(swift_plan_login(swift));
    *out = &swift->store;
    return NULL;
}
