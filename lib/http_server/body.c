/* Receiving a request's body, into memory or into spool files. */
#include "http_server/exchange.h"

#include "base/file.h"
#include "base/text.h"

enum {
    FORM_BUFFER_BYTES = 64 << 10,
    FORM_OVERHEAD_MAX = 1 << 20, /* for boundaries, headers and parts that are dropped */
    DRAINED_MAX = 64 << 20,      /* how much of a refused body is read, so that its sender gets to hear why */
};

static int64_t announced_length(struct exchange *exchange)
{
    const char *text = http_header(&exchange->request, "Content-Length");
    int64_t length;
    return text && text_to_int(text, &length) ? length : 0;
}

bool body_is_worth_reading(struct exchange *exchange)
{
    return !http_header(&exchange->request, "Expect") && announced_length(exchange) <= DRAINED_MAX;
}

static struct err *refuse_size(struct exchange *exchange, const char *what, int64_t limit)
{
    return err_new(ERR_INVALID, "%s is larger than the limit of %s; send less, and put large files in a data bucket",
                   what, text_from_bytes(exchange->request.arena, limit));
}

struct err *http_expect_body(struct http_request *request, int64_t limit, http_step *then)
{
    struct exchange *exchange = exchange_of(request);
    exchange->limit = limit;
    exchange->step = then;
    return announced_length(exchange) > limit ? refuse_size(exchange, "the request", limit) : NULL;
}

static struct err *spool(struct exchange *exchange, struct http_upload *upload, const char *filename, uint64_t offset,
                         const char *bytes, size_t count)
{
    if (offset != (uint64_t)upload->bytes)
        return err_new(ERR_INVALID, "the form has more than one part '%s'; send one", upload->name);
    if (upload->fd < 0) {
        TRY(file_temporary(&upload->fd));
        upload->filename = arena_strdup(exchange->request.arena, filename);
    }
    upload->bytes += (int64_t)count;
    if (upload->bytes > upload->limit)
        return refuse_size(exchange, upload->name, upload->limit);
    return err_wrap(file_write_all(upload->fd, bytes, count), "spool %s", upload->name);
}

static enum MHD_Result on_part(void *context, enum MHD_ValueKind kind, const char *name, const char *filename,
                               const char *type, const char *encoding, const char *bytes, uint64_t offset, size_t count)
{
    (void)kind, (void)type, (void)encoding;
    struct exchange *exchange = context;
    for (struct http_upload *upload = exchange->uploads; upload->name && !exchange->body_err; upload++)
        if (text_equal(upload->name, name))
            exchange->body_err = spool(exchange, upload, filename, offset, bytes, count);
    return exchange->body_err ? MHD_NO : MHD_YES;
}

struct err *http_expect_form(struct http_request *request, struct http_upload *uploads, http_step *then)
{
    struct exchange *exchange = exchange_of(request);
    int64_t limit = FORM_OVERHEAD_MAX;
    for (struct http_upload *upload = uploads; upload->name; upload++) {
        upload->fd = -1;
        limit += upload->limit;
    }
    exchange->uploads = uploads;
    exchange->form = MHD_create_post_processor(exchange->connection, FORM_BUFFER_BYTES, on_part, exchange);
    if (!exchange->form)
        return err_new(ERR_INVALID, "the form has no usable boundary; give one in Content-Type");
    return http_expect_body(request, limit, then);
}

static struct err *refuse_form(void)
{
    return err_new(ERR_INVALID, "the form is malformed or cut off; send it as multipart/form-data, as `curl -F` does");
}

bool body_take(struct exchange *exchange, const char *bytes, size_t count)
{
    if (exchange->response || exchange->body_err)
        return (exchange->drained += (int64_t)count) <= DRAINED_MAX;
    exchange->received += (int64_t)count;
    if (exchange->received > exchange->limit)
        exchange->body_err = refuse_size(exchange, "the request", exchange->limit);
    else if (!exchange->form)
        buf_append(&exchange->request.body, bytes, count);
    else if (MHD_post_process(exchange->form, bytes, count) != MHD_YES && !exchange->body_err)
        exchange->body_err = refuse_form();
    return true;
}

void body_finish(struct exchange *exchange)
{
    if (exchange->form && MHD_destroy_post_processor(TAKE(exchange->form)) != MHD_YES && !exchange->body_err)
        exchange->body_err = refuse_form();
}

void body_release(struct exchange *exchange)
{
    body_finish(exchange);
    err_free(exchange->body_err);
    buf_release(&exchange->request.body);
    for (struct http_upload *upload = exchange->uploads; upload && upload->name; upload++)
        fd_cleanup(&upload->fd);
}
