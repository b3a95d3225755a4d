/* Uploads: in one request, or in parts of which each is retried alone. */
#include <string.h>

#include "base/text.h"
#include "store/s3.h"
#include "store/upload.h"

enum {
    UPLOADS_MAX = 2,
    PART_SUFFIX_MAX = 64, /* bytes that Swift adds to a key to name a part */
};

struct upload {
    struct s3 *s3;
    struct arena *arena;
    const char *bucket, *key, *id;
    int fd;
    int64_t bytes;
    int part;     /* the one being sent, from 1; 0 for the whole object */
    bool dropped; /* the store no longer knows `id` */
};

static struct err *call(struct upload *upload, struct s3_request request, struct arena *arena, struct s3_reply *reply)
{
    request.bucket = upload->bucket;
    request.key = upload->key;
    struct err *err = s3_call(upload->s3, &request, arena, reply);
    upload->dropped |= text_equal(reply->code, "NoSuchUpload");
    return err;
}

static struct err *begin(struct upload *upload)
{
    struct s3_request request = {
        .method = "POST",
        .query = (const struct sigv4_field[]){ { "uploads", "" }, { 0 } },
        .body = &(struct http_body){ .bytes = "" },
        .expect = "InitiateMultipartUploadResult",
    };
    struct s3_reply reply;
    TRY(call(upload, request, upload->arena, &reply));
    upload->id = xml_text(reply.document, "UploadId");
    return text_empty(upload->id) ? err_new(ERR_INVALID, "the store gave the upload no id") : NULL;
}

static struct err *send_piece(void *context, const struct piece *piece)
{
    struct upload *upload = context;
    AUTO(arena) scratch = arena_new();
    const struct sigv4_field query[] = {
        { "partNumber", arena_printf(scratch, "%d", upload->part) },
        { "uploadId", upload->id },
        { 0 },
    };
    struct s3_request request = {
        .method = "PUT",
        .bucket = upload->bucket,
        .key = upload->key,
        .query = upload->part ? query : NULL,
        .headers = (const struct sigv4_field[]){ { "content-md5", piece->md5.base64 }, { 0 } },
        .body = &piece->body,
    };
    struct s3_reply reply;
    struct err *err = s3_try(upload->s3, &request, scratch, &reply);
    upload->dropped |= text_equal(reply.code, "NoSuchUpload");
    return err ?: upload_confirm(&upload->s3->store, piece);
}

static struct err *send_and_join(struct upload *upload)
{
    struct store *store = &upload->s3->store;
    AUTO_BUF receipts = { 0 };
    buf_puts(&receipts, "<CompleteMultipartUpload xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">");
    upload->part = 1;
    for (int64_t offset = 0; offset < upload->bytes; upload->part++) {
        struct piece piece = upload_part(upload->fd, upload->bytes, offset);
        TRY(err_wrap(upload_piece(store, &piece, send_piece, upload), "part %d", upload->part));
        buf_printf(&receipts, "<Part><PartNumber>%d</PartNumber><ETag>\"%s\"</ETag></Part>", upload->part,
                   wire_bare_etag(upload->arena, http_client_header(store->http, "ETag")));
        offset += piece.body.length;
    }
    buf_puts(&receipts, "</CompleteMultipartUpload>");
    struct s3_request request = {
        .method = "POST",
        .query = (const struct sigv4_field[]){ { "uploadId", upload->id }, { 0 } },
        .body = &(struct http_body){ .bytes = receipts.data, .length = (int64_t)receipts.length },
        .expect = "CompleteMultipartUploadResult",
    };
    return err_wrap(call(upload, request, upload->arena, &(struct s3_reply){ 0 }), "joining the parts");
}

/* The parts of an unfinished upload are in no listing, but take room and are paid for. */
static void abandon(struct upload *upload, bool in_haste)
{
    const struct sigv4_field query[] = { { "uploadId", upload->id }, { 0 } };
    struct s3_request request = { .method = "DELETE", .query = query, .parting = in_haste };
    err_free(call(upload, request, upload->arena, &(struct s3_reply){ 0 })); /* the first failure is the one to tell */
}

/* A store may drop an upload when it restarts, and may deny one that it has joined if its answer was lost. */
static struct err *put_in_parts(struct upload *upload)
{
    for (int round = 1;; round++) {
        upload->dropped = false;
        TRY(begin(upload));
        AUTO(err) err = send_and_join(upload);
        if (err && upload->dropped && round < UPLOADS_MAX)
            continue;
        if (err && upload->dropped)
            return err_as(ERR_UNAVAILABLE, TAKE(err));
        if (err)
            abandon(upload, err->kind == ERR_CANCELLED);
        return TAKE(err);
    }
}

bool s3_key_suits_xml(const char *key)
{
    for (const unsigned char *c = (const unsigned char *)key; *c; c++)
        if (*c < ' ')
            return false;
    return true;
}

/* The replies of an upload in parts quote the key. */
static bool suits_parts(const char *key)
{
    return s3_key_suits_xml(key) && strlen(key) + PART_SUFFIX_MAX <= STORE_KEY_MAX;
}

struct err *s3_put(struct store *store, const char *bucket, const char *key, int fd, int64_t bytes)
{
    AUTO(arena) scratch = arena_new();
    struct upload upload = {
        .s3 = s3_of(store), .arena = scratch, .bucket = bucket, .key = key, .fd = fd, .bytes = bytes
    };
    if (bytes > (suits_parts(key) ? UPLOAD_WHOLE_MAX : UPLOAD_PIECE_MAX))
        return put_in_parts(&upload);
    return upload_piece(store, &(struct piece){ .body = { .fd = fd, .length = bytes } }, send_piece, &upload);
}
