/* The driver for old S3 stores, which know only version 2 of the signature. libs3 writes and reads the messages; what
 * it would get wrong is refused. */
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "store/libs3/library.h"
#include "store/retry.h"
#include "store/s3.h"
#include "store/span.h"
#include "store/upload.h"

#define CURE "; use signature v4 if the store has it"

struct s3v2 {
    struct s3 s3;
    const struct libs3 *lib;
};

/* One request, and what libs3's callbacks need for it. */
struct request {
    struct store *store;
    const char *bucket, *key; /* or NULL */
    void (*send)(const struct libs3 *lib, const S3BucketContext *where, struct request *request);
    struct arena *arena; /* for what it gives back */
    const struct store_query *query;
    struct store_page *page;
    struct store_names *names;
    struct store_object *object;
    struct store_span *span;
    const struct piece *piece;
    struct attempt {
        struct http_call call;
        struct s3_reply reply;
        S3Status outcome;
        int64_t sent;
        struct err *err; /* the first */
    } try;
};

static S3Status fail_with(struct request *request, struct err *err)
{
    if (request->try.err)
        err_free(err);
    else
        request->try.err = err;
    return request->try.err ? S3StatusAbortedByCallback : S3StatusOK;
}

/* libs3 passes on few of a reply's headers, and none of an upload's, so they are read from libcurl. */
static S3Status on_headers(const S3ResponseProperties *properties, void *context)
{
    (void)properties, (void)context;
    return S3StatusOK;
}

static void on_end(S3Status outcome, const S3ErrorDetails *details, void *context)
{
    struct request *request = context;
    request->try.outcome = outcome;
    request->try.reply.message = details ? arena_strdup(request->arena, details->message) : NULL;
}

static const S3ResponseHandler handler = { on_headers, on_end };

static struct err *read_headers(const struct request *request)
{
    if (request->span)
        return span_check(request->span);
    if (request->piece)
        return upload_confirm(request->store, request->piece);
    return request->object ? wire_describe(request->store, request->arena, request->object) : NULL;
}

static bool perform(void *context, void *curl)
{
    struct request *request = context;
    int *status = &request->try.reply.status;
    struct err *err = http_client_adopt(request->store->http, curl, &request->try.call, status);
    err = !err && *status / 100 == 2 ? read_headers(request) : wire_broken(err, *status);
    return fail_with(request, err) == S3StatusOK;
}

/* libs3 names the store's code "NoSuchKey" as "ErrorNoSuchKey". */
static struct err *judge(const struct s3v2 *v2, struct attempt *try)
{
    if (try->err || (try->outcome == S3StatusOK && try->reply.status / 100 == 2))
        return TAKE(try->err);
    const char *name = v2->lib->S3_get_status_name(try->outcome);
    if (text_starts_with(name, "Error"))
        try->reply.code = name + strlen("Error");
    else if (try->outcome == S3StatusXmlParseFailure)
        return err_new(ERR_INVALID,
                       "the reply is not an S3 store's, or has a key with a control character; check the endpoint");
    else if (!try->reply.status)
        return err_new(ERR_INVALID, "libs3 refuses the request: %s", name);
    return s3_refusal(&v2->s3.store.config, &try->reply);
}

static struct err *try_once(struct request *request)
{
    const struct s3v2 *v2 = (const struct s3v2 *)request->store;
    const struct store_config *config = &request->store->config;
    if (request->key && strchr(request->key, ' '))
        return err_new(ERR_INVALID, "libs3 would turn the key's spaces into plus signs" CURE);
    bool in_host;
    TRY(s3_bucket_in_host(&v2->s3, request->bucket, &in_host));
    S3BucketContext where = { v2->s3.home.host,   request->bucket,
                              S3ProtocolHTTP,     in_host ? S3UriStyleVirtualHost : S3UriStylePath,
                              config->access_key, config->secret_key };
    const char *url =
        in_host ? arena_printf(request->arena, "http://%s.%s", request->bucket, where.hostName) : config->endpoint;
    request->try = (struct attempt){ .call.url = url };
    TRY(wire_prepare(request->store, false, &request->try.call));
    libs3_divert(perform, request);
    request->send(v2->lib, &where, request);
    libs3_divert(NULL, NULL);
    return judge(v2, &request->try);
}

static struct err *call(struct request *request)
{
    struct retry retry = retry_new(&request->store->config);
    struct err *err;
    do
        err = try_once(request);
    while (retry_again(&retry, &err));
    return err;
}

static S3Status on_bucket(const char *owner_id, const char *owner, const char *name, int64_t made, void *context)
{
    (void)owner_id, (void)owner, (void)made;
    struct request *request = context;
    if (request->names->count == STORE_BUCKETS_MAX)
        return fail_with(request, err_new(ERR_INVALID, "there are more than %d", STORE_BUCKETS_MAX));
    *ARENA_PUSH(request->arena, request->names->items, request->names->count) = arena_strdup(request->arena, name);
    return S3StatusOK;
}

static void send_buckets(const struct libs3 *lib, const S3BucketContext *where, struct request *request)
{
    *request->names = (struct store_names){ 0 };
    lib->S3_list_service(where->protocol, where->accessKeyId, where->secretAccessKey, where->hostName, NULL,
                         &(S3ListServiceHandler){ handler, on_bucket }, request);
}

static struct err *s3v2_buckets(struct store *store, struct arena *arena, struct store_names *names)
{
    return call(&(struct request){ .store = store, .send = send_buckets, .arena = arena, .names = names });
}

/* libs3 reads a listing's times as local ones. */
static int64_t in_utc(time_t time)
{
    struct tm fields;
    return localtime_r(&time, &fields) ? timegm(&fields) : 0;
}

/* Called for every few objects of a page. */
static S3Status on_objects(int more, const char *marker, int count, const S3ListBucketContent *objects, int n_folders,
                           const char **folders, void *context)
{
    (void)marker, (void)n_folders, (void)folders;
    struct request *request = context;
    struct store_page *page = request->page;
    if (page->count + count > 10 * (size_t)STORE_PAGE_OBJECTS)
        return fail_with(request, err_new(ERR_INVALID, "the store's page is far longer than was asked for"));
    for (const S3ListBucketContent *object = objects; object < objects + count; object++)
        *ARENA_PUSH(request->arena, page->objects, page->count) = (struct store_object){
            .key = arena_strdup(request->arena, object->key),
            .bytes = (int64_t)object->size,
            .modified_ms = 1000 * in_utc(object->lastModified),
            .etag = wire_bare_etag(request->arena, object->eTag) ?: "",
        };
    page->next = more && page->count ? page->objects[page->count - 1].key : NULL;
    return S3StatusOK;
}

static void send_list(const struct libs3 *lib, const S3BucketContext *where, struct request *request)
{
    const struct store_query *query = request->query;
    *request->page = (struct store_page){ 0 };
    lib->S3_list_bucket(where, *query->prefix ? query->prefix : NULL, query->from, NULL, query->limit, NULL,
                        &(S3ListBucketHandler){ handler, on_objects }, request);
}

static struct err *s3v2_list(struct store *store, const struct store_query *query, struct arena *arena,
                             struct store_page *page)
{
    return call(&(struct request){
        .store = store, .bucket = query->bucket, .send = send_list, .arena = arena, .query = query, .page = page });
}

static void send_create(const struct libs3 *lib, const S3BucketContext *where, struct request *request)
{
    lib->S3_create_bucket(where->protocol, where->accessKeyId, where->secretAccessKey, where->hostName,
                          where->bucketName, S3CannedAclPrivate, NULL, NULL, &handler, request);
}

static struct err *s3v2_ensure_bucket(struct store *store, const char *bucket)
{
    AUTO(arena) scratch = arena_new();
    struct request request = { .store = store,
                               .bucket = bucket,
                               .send = send_list,
                               .arena = scratch,
                               .query = &(struct store_query){ .prefix = "", .limit = 1 },
                               .page = &(struct store_page){ 0 } };
    AUTO(err) missing = call(&request);
    if (!err_is(missing, ERR_NOT_FOUND))
        return request.try.outcome == S3StatusErrorAccessDenied ? NULL : TAKE(missing);
    request.send = send_create;
    AUTO(err) err = call(&request);
    return s3_bucket_exists(&request.try.reply) ? NULL : TAKE(err);
}

static void send_head(const struct libs3 *lib, const S3BucketContext *where, struct request *request)
{
    lib->S3_head_object(where, request->key, NULL, &handler, request);
}

static struct err *s3v2_stat(struct store *store, const char *bucket, struct arena *arena, struct store_object *object)
{
    struct request request = {
        .store = store, .bucket = bucket, .key = object->key, .send = send_head, .arena = arena, .object = object
    };
    struct err *err = call(&request);
    return s3_explain_head(store, bucket, request.try.reply.status, err);
}

static int on_read(int room, char *to, void *context)
{
    struct request *request = context;
    int64_t before = request->try.sent;
    struct err *err = http_body_read(&request->piece->body, &request->try.sent, to, room);
    return fail_with(request, err) == S3StatusOK ? (int)(request->try.sent - before) : -1;
}

static void send_put(const struct libs3 *lib, const S3BucketContext *where, struct request *request)
{
    S3PutProperties properties = { .md5 = request->piece->md5.base64, .expires = -1 };
    lib->S3_put_object(where, request->key, request->piece->body.length, &properties, NULL,
                       &(S3PutObjectHandler){ handler, on_read }, request);
}

static struct err *send_piece(void *context, const struct piece *piece)
{
    struct request *request = context;
    request->piece = piece;
    return try_once(request);
}

static struct err *s3v2_put(struct store *store, const char *bucket, const char *key, int fd, int64_t bytes)
{
    if (bytes > UPLOAD_PIECE_MAX)
        return err_new(ERR_INVALID, "it is over 5 GiB, and libs3 cannot send parts" CURE);
    if (strlen(key) == STORE_KEY_MAX)
        return err_new(ERR_INVALID, "libs3 would list a key of this length cut short" CURE);
    if (!s3_key_suits_xml(key))
        return err_new(ERR_INVALID, "libs3 could not list a bucket in which a key has a control character" CURE);
    AUTO(arena) scratch = arena_new();
    struct request request = { .store = store, .bucket = bucket, .key = key, .send = send_put, .arena = scratch };
    return upload_piece(store, &(struct piece){ .body = { .fd = fd, .length = bytes } }, send_piece, &request);
}

static S3Status on_bytes(int count, const char *bytes, void *context)
{
    struct request *request = context;
    return fail_with(request, span_take(request->span, bytes, count));
}

static void send_get(const struct libs3 *lib, const S3BucketContext *where, struct request *request)
{
    const struct store_span *span = request->span;
    S3GetConditions conditions = { -1, -1, span_condition(request->arena, span), NULL };
    lib->S3_get_object(where, request->key, &conditions, span->offset, span->end < 0 ? 0 : span->end - span->offset,
                       NULL, &(S3GetObjectHandler){ handler, on_bytes }, request);
}

static struct err *s3v2_fetch(struct store *store, struct store_span *span)
{
    AUTO(arena) scratch = arena_new();
    return try_once(&(struct request){
        .store = store, .bucket = span->bucket, .key = span->key, .send = send_get, .arena = scratch, .span = span });
}

static void send_delete(const struct libs3 *lib, const S3BucketContext *where, struct request *request)
{
    lib->S3_delete_object(where, request->key, NULL, &handler, request);
}

static struct err *s3v2_delete(struct store *store, const char *bucket, const char *key)
{
    AUTO(arena) scratch = arena_new();
    return call(
        &(struct request){ .store = store, .bucket = bucket, .key = key, .send = send_delete, .arena = scratch });
}

static const struct store_ops s3v2_ops = {
    .buckets = s3v2_buckets,
    .ensure_bucket = s3v2_ensure_bucket,
    .list = s3v2_list,
    .stat = s3v2_stat,
    .put = s3v2_put,
    .fetch = s3v2_fetch,
    .delete = s3v2_delete,
};

struct err *s3v2_open(const struct store *base, struct store **out)
{
    struct s3v2 *v2 = ARENA_NEW(base->arena, struct s3v2, 1);
    TRY(s3_init(&v2->s3, base));
    if (text_equal(v2->s3.scheme, "https"))
        return err_new(ERR_INVALID, "signature v2 is for http:// alone, as libs3 checks no certificate" CURE);
    if (base->config.session_token)
        return err_new(ERR_INVALID, "libs3 cannot send a session token" CURE);
    TRY(libs3_open(&v2->lib));
    v2->s3.store.ops = &s3v2_ops;
    *out = &v2->s3.store;
    return NULL;
}
