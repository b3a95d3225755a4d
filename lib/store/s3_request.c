/* One S3 request: signed, sent, judged and retried. */
#include <string.h>

#include "base/text.h"
#include "store/retry.h"
#include "store/s3.h"

static struct err *judge(const struct s3 *s3, const struct s3_request *request, const struct buf *body,
                         struct arena *arena, struct s3_reply *reply)
{
    const struct xml *root = NULL;
    AUTO(err) malformed = body->length ? xml_parse(arena, body->data, body->length, &root) : NULL;
    /* A slow request is answered with 200 before its outcome is known, so the status alone proves nothing. */
    s3_read_refusal(root, reply);
    if (reply->code || reply->status / 100 != 2) {
        reply->region = reply->region ?: arena_strdup(arena, http_client_header(s3->store.http, "x-amz-bucket-region"));
        return s3_refusal(&s3->store.config, reply);
    }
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

static struct err *exchange(struct s3 *s3, const struct s3_request *request, struct arena *arena,
                            struct s3_reply *reply)
{
    *reply = (struct s3_reply){ 0 };
    AUTO(arena) scratch = arena_new();
    AUTO_REPLY http = { 0 };
    struct s3_wire wire;
    TRY(s3_address(s3, request, time(NULL), scratch, &wire));
    struct http_call call = {
        .method = request->method,
        .url = wire.url,
        .headers = wire.headers,
        .body = request->body,
        .sink = request->sink,
        .context = request->context,
    };
    TRY(wire_exchange(&s3->store, request->parting, call, &http));
    reply->status = http.status;
    return judge(s3, request, &http.body, arena, reply);
}

/* Whether the refusal named a region that makes a second try different. No address that a store gives is followed. */
static bool move(struct s3 *s3, const struct s3_reply *reply, struct arena *arena)
{
    if (!wire_is_word(reply->region, "_-") || (reply->status / 100 != 3 && reply->status != 400))
        return false;
    struct s3_place there = s3_place_in(arena, s3->place.host, reply->region);
    if (text_equal(there.host, s3->place.host) && text_equal(there.region, s3->place.region))
        return false;
    s3->place = s3_place_in(s3->store.arena, s3->place.host, reply->region);
    return true;
}

struct err *s3_try(struct s3 *s3, const struct s3_request *request, struct arena *arena, struct s3_reply *reply)
{
    AUTO(err) err = exchange(s3, request, arena, reply);
    return err && move(s3, reply, arena) ? exchange(s3, request, arena, reply) : TAKE(err);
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
