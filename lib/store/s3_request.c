/* One S3 request: signed, sent, judged and retried. */
#include <string.h>

#include "base/text.h"
#include "store/retry.h"
#include "store/s3.h"

enum {
    DOCUMENT_MAX = 16 << 20, /* a page of the longest keys, each byte encoded, is a quarter of this */
    PARTING_STALL_SECONDS = 1,
};

/* A file is not hashed: that would read it twice, and cost more than sending it. */
static const char *payload_hash(struct arena *arena, const struct http_body *body)
{
    if (!body)
        return sigv4_hash(arena, "", 0);
    return body->bytes ? sigv4_hash(arena, body->bytes, body->length) : SIGV4_UNSIGNED_PAYLOAD;
}

struct s3_wire s3_address(const struct s3 *s3, const struct s3_request *request, time_t now, struct arena *arena)
{
    const struct store_config *config = &s3->store.config;
    struct sigv4_keys keys = { config->access_key, config->secret_key, config->region };
    struct sigv4_request unsigned_request = {
        .method = request->method,
        .host = s3->host,
        .path = request->key ? arena_printf(arena, "/%s/%s", request->bucket, request->key)
                             : arena_printf(arena, "/%s", request->bucket),
        .query = request->query,
        .headers = request->headers,
        .payload_hash = payload_hash(arena, request->body),
        .time = now,
    };
    struct sigv4_signed signed_request = sigv4_sign(arena, &keys, &unsigned_request);
    return (struct s3_wire){ arena_printf(arena, "%s%s", config->endpoint, signed_request.target),
                             signed_request.headers };
}

static struct err *collect(void *context, const void *bytes, size_t count)
{
    struct buf *document = context;
    if (document->length + count > DOCUMENT_MAX)
        return err_new(ERR_INVALID, "the reply is too long to be an S3 store's; check the endpoint");
    buf_append(document, bytes, count);
    return NULL;
}

static struct err *exchange(struct s3 *s3, const struct s3_request *request, struct buf *success,
                            struct http_reply *reply)
{
    const struct store_config *config = &s3->store.config;
    const atomic_bool *cancel = request->parting ? NULL : config->cancel;
    if (cancel && atomic_load(cancel))
        return err_new(ERR_CANCELLED, "cancelled");
    AUTO(arena) scratch = arena_new();
    struct s3_wire wire = s3_address(s3, request, time(NULL), scratch);
    struct http_call call = {
        .method = request->method,
        .url = wire.url,
        .headers = wire.headers,
        .body = request->body,
        .sink = request->sink ? request->sink : collect,
        .context = request->sink ? request->context : success,
        .stall_seconds = request->parting ? PARTING_STALL_SECONDS : 0,
        .ca_file = config->ca_file,
        .cancel = cancel,
    };
    struct err *err = http_client_call(s3->http, &call, reply);
    if (!err_is(err, ERR_UNAVAILABLE))
        return err;
    return err_wrap(err, reply->status ? "the connection broke" : "the store does not answer");
}

static struct err *judge(const struct s3 *s3, const struct s3_request *request, int status, const struct buf *body,
                         struct arena *arena, struct s3_reply *reply)
{
    const struct xml *root;
    AUTO(err) malformed = xml_parse(arena, buf_text(body), body->length, &root);
    /* A slow request is answered with 200 before its outcome is known, so the status alone proves nothing. */
    bool refused = root && text_equal(root->name, "Error");
    if (refused)
        reply->code = xml_text(root, "Code");
    if (refused || status / 100 != 2)
        return s3_refusal(&s3->store.config, status, refused ? root : NULL);
    if (!request->expect)
        return NULL;
    bool expected = root && text_equal(root->name, request->expect);
    if (expected && !malformed) {
        reply->document = root;
        return NULL;
    }
    if (expected || !buf_text(body)[strspn(buf_text(body), " \t\r\n")])
        return err_new(ERR_UNAVAILABLE, "the store's reply is cut short or damaged");
    return err_new(ERR_INVALID, "the reply is not an S3 store's; check the endpoint");
}

struct err *s3_try(struct s3 *s3, const struct s3_request *request, struct arena *arena, struct s3_reply *reply)
{
    *reply = (struct s3_reply){ 0 };
    AUTO_REPLY http = { 0 };
    AUTO_BUF success = { 0 };
    TRY(exchange(s3, request, &success, &http));
    return judge(s3, request, http.status, http.status / 100 == 2 ? &success : &http.body, arena, reply);
}

struct err *s3_call(struct s3 *s3, const struct s3_request *request, struct arena *arena, struct s3_reply *reply)
{
    struct retry retry = retry_new(&s3->store.config);
    struct err *err;
    do
        err = s3_try(s3, request, arena, reply);
    while (!request->parting && retry_again(&retry, &err));
    return err;
}

const char *s3_bare_etag(struct arena *arena, const char *etag)
{
    size_t length = etag ? strlen(etag) : 0;
    if (length >= 2 && etag[0] == '"' && etag[length - 1] == '"')
        etag++, length -= 2;
    for (size_t i = 0; i < length; i++)
        if (etag[i] <= ' ' || etag[i] > '~' || strchr("\"<>&", etag[i]))
            return NULL;
    return length && length < STORE_ETAG_MAX ? arena_copy(arena, etag, length) : NULL;
}
