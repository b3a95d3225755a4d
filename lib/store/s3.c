/* The S3 driver: its settings, its table, and the calls that need no file of their own. */
#include "store/s3.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

#define DEFAULT_REGION "us-east-1"

/* Asks for an empty listing, because a refused HEAD would not say why. */
static struct err *find_bucket(struct s3 *s3, const char *bucket, struct arena *arena)
{
    const struct sigv4_field query[] = { { "list-type", "2" }, { "max-keys", "0" }, { 0 } };
    struct s3_request request = { .method = "GET", .bucket = bucket, .query = query, .expect = "ListBucketResult" };
    struct s3_reply reply;
    struct err *err = s3_call(s3, &request, arena, &reply);
    /* Good keys that may write to a bucket need not be allowed to list it. */
    return text_equal(reply.code, "AccessDenied") ? err_ignore(ERR_FORBIDDEN, err) : err;
}

static struct err *s3_ensure_bucket(struct store *store, const char *bucket)
{
    AUTO(arena) scratch = arena_new();
    AUTO(err) missing = find_bucket(s3_of(store), bucket, scratch);
    if (!err_is(missing, ERR_NOT_FOUND))
        return TAKE(missing);
    const char *place = "";
    if (!text_equal(store->config.region, DEFAULT_REGION))
        place = arena_printf(scratch,
                             "<CreateBucketConfiguration xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">"
                             "<LocationConstraint>%s</LocationConstraint></CreateBucketConfiguration>",
                             store->config.region);
    struct http_body body = { .bytes = place, .length = (int64_t)strlen(place) };
    struct s3_reply reply;
    AUTO(err) err = s3_call(s3_of(store), &(struct s3_request){ .method = "PUT", .bucket = bucket, .body = &body },
                            scratch, &reply);
    bool raced = text_equal(reply.code, "BucketAlreadyOwnedByYou") || text_equal(reply.code, "BucketAlreadyExists");
    return raced ? NULL : TAKE(err);
}

static struct err *s3_delete(struct store *store, const char *bucket, const char *key)
{
    AUTO(arena) scratch = arena_new();
    struct s3_request request = { .method = "DELETE", .bucket = bucket, .key = key };
    return s3_call(s3_of(store), &request, scratch, &(struct s3_reply){ 0 });
}

static void s3_close(struct store *store)
{
    http_client_free(s3_of(store)->http);
}

static const struct store_ops s3_ops = {
    .ensure_bucket = s3_ensure_bucket,
    .list = s3_list,
    .put = s3_put,
    .fetch = s3_fetch,
    .delete = s3_delete,
    .close = s3_close,
};

/* Whether `text` is made of letters, digits and `others`, and is not empty. */
static bool is_word(const char *text, const char *others)
{
    for (const char *c = text; c && *c; c++)
        if (!(isascii(*c) && isalnum(*c)) && !strchr(others, *c))
            return false;
    return !text_empty(text);
}

/* Cuts `authority` down to its host, and gives the port: 0 if there is none, and -1 if it is no port. */
static int64_t cut_port(char *authority)
{
    char *colon = strrchr(authority, ':');
    if (!colon || strchr(colon, ']'))
        return 0;
    *colon = '\0';
    int64_t port;
    return isdigit((unsigned char)colon[1]) && text_to_int(colon + 1, &port) && port && port <= UINT16_MAX ? port : -1;
}

/* The error does not quote the endpoint, in which someone may have put their keys. */
static struct err *read_endpoint(struct s3 *s3)
{
    struct arena *arena = s3->store.arena;
    char *endpoint = text_trim(arena, s3->store.config.endpoint ? s3->store.config.endpoint : "");
    for (char *c = endpoint; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    bool secure = text_starts_with(endpoint, "https://");
    if (!secure && !text_starts_with(endpoint, "http://"))
        return err_new(ERR_INVALID, "the store's endpoint must start with http:// or https://");
    char *host = strstr(endpoint, "//") + 2;
    if (text_ends_with(host, "/"))
        host[strlen(host) - 1] = '\0';
    int64_t port = cut_port(host);
    bool bracketed = *host == '[' && text_ends_with(host, "]");
    if (port < 0 || !is_word(host, bracketed ? "[]:." : "._-"))
        return err_new(ERR_INVALID, "the store's endpoint must be a host and perhaps a port, with no login, bucket or "
                                    "path, such as https://s3.example.com:9000");
    /* A scheme's own port is left out, as a proxy on the way would rewrite it so, and break the signature. */
    s3->host = port && port != (secure ? 443 : 80) ? arena_printf(arena, "%s:%d", host, (int)port) : host;
    s3->store.config.endpoint = arena_printf(arena, "%s://%s", secure ? "https" : "http", s3->host);
    return NULL;
}

static struct err *check_keys(const struct store_config *config)
{
    if (text_empty(config->access_key) || text_empty(config->secret_key))
        return err_new(ERR_INVALID, "the store needs both an access key and a secret key");
    if (!is_word(config->access_key, "!#$%&'()*+-./:;<=>?@[]^_{|}~"))
        return err_new(ERR_INVALID, "the store's access key holds a blank or a stray character; copy it again");
    if (!is_word(config->region, "._-"))
        return err_new(ERR_INVALID, "the store's region must be a name such as " DEFAULT_REGION);
    return NULL;
}

struct err *s3_open(const struct store *base, struct store **out)
{
    struct s3 *s3 = ARENA_NEW(base->arena, struct s3, 1);
    s3->store = *base;
    s3->store.ops = &s3_ops;
    if (text_empty(base->config.region))
        s3->store.config.region = DEFAULT_REGION;
    TRY(read_endpoint(s3));
    TRY(check_keys(&s3->store.config));
    s3->http = http_client_new();
    *out = &s3->store;
    return NULL;
}
