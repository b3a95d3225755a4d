/* The S3 driver: its settings, its table, and the calls that need no file of their own. */
#include "store/s3.h"

#include <string.h>

#include "base/text.h"
#include "store/span.h"

/* Asks for a listing, because a refused HEAD would not say why; and not an empty one, which MinIO gives of any name. */
static struct err *find_bucket(struct s3 *s3, const char *bucket, struct arena *arena)
{
    const struct sigv4_field query[] = { { "list-type", "2" }, { "encoding-type", "url" }, { "max-keys", "1" }, { 0 } };
    struct s3_request request = { .method = "GET", .bucket = bucket, .query = query, .expect = "ListBucketResult" };
    struct s3_reply reply;
    struct err *err = s3_call(s3, &request, arena, &reply);
    /* Good keys that may write to a bucket need not be allowed to list it. */
    return text_equal(reply.code, "AccessDenied") ? err_ignore(ERR_FORBIDDEN, err) : err;
}

static struct err *s3_ensure_bucket(struct store *store, const char *bucket)
{
    AUTO(arena) scratch = arena_new();
    struct s3 *s3 = s3_of(store);
    s3->place = s3->home; /* a new bucket does not go where some other one was found */
    AUTO(err) missing = find_bucket(s3, bucket, scratch);
    if (!err_is(missing, ERR_NOT_FOUND))
        return TAKE(missing);
    const char *place = "";
    if (!text_equal(s3->place.region, S3_DEFAULT_REGION))
        place = arena_printf(scratch,
                             "<CreateBucketConfiguration xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">"
                             "<LocationConstraint>%s</LocationConstraint></CreateBucketConfiguration>",
                             s3->place.region);
    struct http_body body = { .bytes = place, .length = (int64_t)strlen(place) };
    struct s3_reply reply;
    AUTO(err) err =
        s3_call(s3, &(struct s3_request){ .method = "PUT", .bucket = bucket, .body = &body }, scratch, &reply);
    return s3_bucket_exists(&reply) ? NULL : TAKE(err);
}

static struct err *s3_stat(struct store *store, const char *bucket, struct arena *arena, struct store_object *object)
{
    struct s3_request request = { .method = "HEAD", .bucket = bucket, .key = object->key };
    struct s3_reply reply;
    struct err *err = s3_call(s3_of(store), &request, arena, &reply);
    return err ? s3_explain_head(store, bucket, reply.status, err) : wire_describe(store, arena, object);
}

static struct err *s3_fetch(struct store *store, struct store_span *span)
{
    AUTO(arena) scratch = arena_new();
    const struct sigv4_field headers[] = {
        { "range", span_range(scratch, span) },
        { "if-match", span_condition(scratch, span) },
        { 0 },
    };
    struct s3_request request = { .method = "GET",
                                  .bucket = span->bucket,
                                  .key = span->key,
                                  .headers = headers,
                                  .sink = span_take,
                                  .context = span };
    return s3_try(s3_of(store), &request, scratch, &(struct s3_reply){ 0 });
}

static struct err *s3_delete(struct store *store, const char *bucket, const char *key)
{
    AUTO(arena) scratch = arena_new();
    struct s3_request request = { .method = "DELETE", .bucket = bucket, .key = key };
    return s3_call(s3_of(store), &request, scratch, &(struct s3_reply){ 0 });
}

static const struct store_ops s3_ops = {
    .buckets = s3_buckets,
    .ensure_bucket = s3_ensure_bucket,
    .list = s3_list,
    .stat = s3_stat,
    .put = s3_put,
    .fetch = s3_fetch,
    .delete = s3_delete,
};

static struct err *check_keys(const struct store_config *config)
{
    if (!config->access_key || !config->secret_key)
        return err_new(ERR_INVALID, "the store needs both an access key and a secret key");
    if (!wire_is_word(config->access_key, "!#$%&'()*+-./:;<=>?@[]^_{|}~"))
        return err_new(ERR_INVALID, "the store's access key holds a blank or a stray character; copy it again");
    if (config->session_token && !wire_is_token(config->session_token))
        return err_new(ERR_INVALID, "the store's session token holds a blank or a stray character; copy it again");
    if (config->region && !wire_is_word(config->region, "._-"))
        return err_new(ERR_INVALID, "the store's region must be a name such as " S3_DEFAULT_REGION);
    return NULL;
}

struct err *s3_init(struct s3 *s3, const struct store *base)
{
    struct endpoint endpoint;
    TRY(wire_endpoint(base->arena, base->config.endpoint, &endpoint));
    if (*endpoint.path)
        return err_new(ERR_INVALID, "an S3 store's endpoint is only a host and perhaps a port, with no bucket or path");
    bool numeric = *endpoint.host == '[' || !endpoint.host[strspn(endpoint.host, "0123456789.:")];
    if (numeric && base->config.addressing == STORE_ADDRESS_HOST)
        return err_new(ERR_INVALID, "a bucket's name cannot be put before an IP address; use path addressing");
    TRY(check_keys(&base->config));
    *s3 = (struct s3){ .store = *base, .scheme = endpoint.scheme };
    s3->store.config.endpoint = arena_printf(base->arena, "%s://%s", endpoint.scheme, endpoint.host);
    s3->place = s3->home = s3_first_place(base->arena, endpoint.host, base->config.region);
    return NULL;
}

struct err *s3_open(const struct store *base, struct store **out)
{
    struct s3 *s3 = ARENA_NEW(base->arena, struct s3, 1);
    TRY(s3_init(s3, base));
    s3->store.ops = &s3_ops;
    *out = &s3->store;
    return NULL;
}
