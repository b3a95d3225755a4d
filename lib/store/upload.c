#include "store/upload.h"

#include <strings.h>

#include "base/text.h"
#include "store/retry.h"

enum {
    PART_MIN = 16 << 20,
    PARTS_WANTED = 1000, /* Amazon takes 10,000, but Swift as it is shipped only these */
    READ_BYTES = 64 << 10,
};

int64_t upload_part_bytes(int64_t bytes)
{
    return MIN(MAX(howmany(bytes, PARTS_WANTED), PART_MIN), UPLOAD_PIECE_MAX);
}

struct piece upload_part(int fd, int64_t bytes, int64_t offset)
{
    return (struct piece){ .body = {
                               .fd = fd, .offset = offset, .length = MIN(upload_part_bytes(bytes), bytes - offset) } };
}

static struct err *hash(const struct store *store, const struct http_body *body, struct md5 *md5)
{
    uint8_t bytes[READ_BYTES];
    struct md5_ctx context;
    md5_init(&context);
    for (int64_t done = 0; done < body->length;) {
        if (store->config.cancel && atomic_load(store->config.cancel))
            return err_new(ERR_CANCELLED, "cancelled");
        int64_t before = done;
        TRY(http_body_read(body, &done, bytes, sizeof bytes));
        md5_update(&context, done - before, bytes);
    }
    *md5 = md5_finish(&context);
    return NULL;
}

/* What looked like damage may have been the file's owner writing to it. */
static struct err *check_unchanged(const struct store *store, const struct piece *piece)
{
    struct md5 now;
    TRY(hash(store, &piece->body, &now));
    return text_equal(now.hex, piece->md5.hex) ? NULL
                                               : err_new(ERR_CONFLICT, "the file changed while it was being sent");
}

struct err *upload_piece(struct store *store, struct piece *piece, piece_sender *send, void *context)
{
    TRY(hash(store, &piece->body, &piece->md5));
    struct retry retry = retry_new(&store->config);
    AUTO(err) err = NULL;
    do {
        err = send(context, piece);
        if (err_is(err, ERR_UNAVAILABLE))
            TRY(check_unchanged(store, piece));
    } while (retry_again(&retry, &err));
    return TAKE(err);
}

struct err *upload_confirm(struct store *store, const struct piece *piece)
{
    AUTO(arena) scratch = arena_new();
    /* Any web server may say 200 to a PUT. So does Swift, when it drops one that a later one has overtaken. */
    if (!wire_bare_etag(scratch, http_client_header(store->http, "ETag")))
        return http_client_header(store->http, "X-Trans-Id") || http_client_header(store->http, "x-amz-request-id")
                   ? err_new(ERR_UNAVAILABLE, "the store did not confirm it, as when another write overtakes it")
                   : err_new(ERR_INVALID, "the reply has no ETag, so it is not a store's; check the endpoint");
    const char *stored = wire_md5(store, scratch);
    return stored && strcasecmp(stored, piece->md5.hex) != 0 ? upload_damaged() : NULL;
}

struct err *upload_damaged(void)
{
    return err_new(ERR_UNAVAILABLE, "the bytes were damaged on their way to the store");
}
