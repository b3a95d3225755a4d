/* Where an S3 request goes: the bucket in the path or in the host, and the region. Pure. */
#include <string.h>

#include "base/text.h"
#include "store/s3.h"

enum { LABEL_MIN = 3, LABEL_MAX = 63 };

/* Those that refuse a bucket in the path, or have said that they will. Any other may well have no DNS for buckets. */
static const char *const hosting_domains[] = { ".amazonaws.com", ".amazonaws.com.cn",  ".aliyuncs.com",
                                               ".myqcloud.com",  ".myhuaweicloud.com", ".volces.com" };

static const char *amazon_domain(const char *host)
{
    const char *domain = strstr(host, ".amazonaws.com");
    return text_equal(domain, ".amazonaws.com") || text_equal(domain, ".amazonaws.com.cn") ? domain : NULL;
}

/* The middle of s3.REGION.amazonaws.com, or of the older s3-REGION; "" for s3.amazonaws.com; NULL for any other host.
 */
static const char *amazon_region(struct arena *arena, const char *host)
{
    const char *domain = amazon_domain(host), *middle = host + strlen("s3.");
    if (!domain || !(text_starts_with(host, "s3.") || text_starts_with(host, "s3-")))
        return NULL;
    if (domain < middle)
        return "";
    const char *region = arena_copy(arena, middle, domain - middle);
    return wire_is_word(region, "-") && strchr(region, '-') != strrchr(region, '-') ? region : NULL;
}

struct s3_place s3_first_place(struct arena *arena, const char *host, const char *region)
{
    const char *named = amazon_region(arena, host);
    return (struct s3_place){ host, text_empty(named) ? region ?: S3_DEFAULT_REGION : named };
}

struct s3_place s3_place_in(struct arena *arena, const char *host, const char *region)
{
    if (amazon_region(arena, host))
        host = arena_printf(arena, "s3.%s%s", region, amazon_domain(host));
    return (struct s3_place){ host, arena_strdup(arena, region) };
}

static bool suits_host(const char *bucket, bool with_dots)
{
    size_t length = strlen(bucket);
    const char *allowed = &".abcdefghijklmnopqrstuvwxyz0123456789-"[!with_dots];
    return length >= LABEL_MIN && length <= LABEL_MAX && strspn(bucket, allowed) == length && !strstr(bucket, "..") &&
           !strchr(".-", bucket[0]) && !strchr(".-", bucket[length - 1]);
}

struct err *s3_bucket_in_host(const struct s3 *s3, const char *bucket, bool *in_host)
{
    enum store_addressing addressing = s3->store.config.addressing;
    *in_host = bucket && addressing == STORE_ADDRESS_HOST;
    if (*in_host && !suits_host(bucket, true))
        return err_new(ERR_INVALID, "the bucket's name cannot be part of a host's; use path addressing");
    /* A certificate for *.HOST does not cover a name with a dot. */
    if (bucket && addressing == STORE_ADDRESS_AUTO && suits_host(bucket, false))
        for (size_t i = 0; i < COUNT(hosting_domains); i++)
            *in_host |= text_ends_with(s3->place.host, hosting_domains[i]);
    return NULL;
}

struct err *store_locate(struct store *store, const char *bucket, struct arena *arena, struct store_site *site)
{
    if (store->config.protocol == STORE_SPEAKS_SWIFT)
        return err_new(ERR_INVALID, "the store is Swift's, and not S3's");
    const struct s3 *s3 = s3_of(store);
    *site = (struct store_site){ s3->scheme, arena_strdup(arena, s3->place.region), arena_strdup(arena, s3->place.host),
                                 false };
    return s3_bucket_in_host(s3, bucket, &site->bucket_in_host);
}

struct err *s3_address(const struct s3 *s3, const struct s3_request *request, time_t now, struct arena *arena,
                       struct s3_wire *wire)
{
    const struct store_config *config = &s3->store.config;
    bool in_host;
    TRY(s3_bucket_in_host(s3, request->bucket, &in_host));
    const char *path = arena_printf(arena, "/%s", request->key ?: "");
    if (request->bucket && !in_host)
        path = arena_printf(arena, "/%s%s", request->bucket, request->key ? path : "");
    const struct http_body *body = request->body ?: &(struct http_body){ .bytes = "" };
    struct sigv4_keys keys = { config->access_key, config->secret_key, s3->place.region, config->session_token };
    struct sigv4_request unsigned_request = {
        .method = request->method,
        .host = in_host ? arena_printf(arena, "%s.%s", request->bucket, s3->place.host) : s3->place.host,
        .path = path,
        .query = request->query,
        .headers = request->headers,
        /* A file's bytes are vouched for by their MD5, which is signed, and costs less. */
        .payload_hash = body->bytes ? sigv4_hash(arena, body->bytes, body->length) : SIGV4_UNSIGNED_PAYLOAD,
        .time = now,
    };
    struct sigv4_signed signed_request = sigv4_sign(arena, &keys, &unsigned_request);
    wire->url = arena_printf(arena, "%s://%s%s", s3->scheme, unsigned_request.host, signed_request.target);
    wire->headers = signed_request.headers;
    return NULL;
}
