/* Responses: whole, or streamed a piece at a time. */
#include "http_server/exchange.h"

#include <string.h>
#include <strings.h>
#include <sys/epoll.h>

#include "base/log.h"
#include "base/text.h"

enum { SEND_BLOCK_BYTES = 32 << 10 };

static void set_response(struct http_request *request, unsigned status, const char *type, struct MHD_Response *response)
{
    struct exchange *exchange = exchange_of(request);
    exchange->status = status;
    exchange->response = memory_check(response);
    if (type)
        http_add_header(request, "Content-Type", type);
    http_add_header(request, "X-Content-Type-Options", "nosniff");
}

void http_respond(struct http_request *request, unsigned status, const char *type, const char *text)
{
    set_response(request, status, type,
                 MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY));
}

void http_respond_bytes(struct http_request *request, unsigned status, const char *type, const void *bytes,
                        size_t count)
{
    set_response(request, status, type, MHD_create_response_from_buffer(count, (void *)bytes, MHD_RESPMEM_PERSISTENT));
}

void http_add_header(struct http_request *request, const char *name, const char *value)
{
    struct exchange *exchange = exchange_of(request);
    size_t i = 0;
    while (i < exchange->n_headers && strcasecmp(exchange->headers[i].name, name) != 0)
        i++;
    if (i == exchange->n_headers)
        ARENA_PUSH(request->arena, exchange->headers, exchange->n_headers)->name = arena_strdup(request->arena, name);
    exchange->headers[i].value = arena_strdup(request->arena, value);
}

const char *http_added_header(struct http_request *request, const char *name)
{
    const struct exchange *exchange = exchange_of(request);
    for (size_t i = 0; i < exchange->n_headers; i++)
        if (strcasecmp(exchange->headers[i].name, name) == 0)
            return exchange->headers[i].value;
    return NULL;
}

static struct err *make_piece(struct exchange *exchange)
{
    buf_release(&exchange->piece);
    exchange->piece_sent = 0;
    exchange->flow = HTTP_MORE;
    TRY(exchange->stream.next(&exchange->request, exchange->stream.context, &exchange->piece, &exchange->flow));
    if (exchange->websocket)
        websocket_frame(exchange);
    return NULL;
}

void response_make_piece(struct exchange *exchange)
{
    AUTO(err) err = exchange_approve(exchange) ?: make_piece(exchange);
    if (!exchange_is_moving(exchange))
        exchange->broken = log_err(err_wrap(TAKE(err), "%s was cut short", exchange->request.path));
}

static ssize_t on_read(void *context, uint64_t position, char *to, size_t room)
{
    (void)position;
    struct exchange *exchange = context;
    if (exchange->broken)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t count = MIN(room, exchange->piece.length - exchange->piece_sent);
    if (count > 0) {
        memcpy(to, exchange->piece.data + exchange->piece_sent, count);
        exchange->piece_sent += count;
        return (ssize_t)count;
    }
    if (exchange->flow == HTTP_END)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (exchange->flow == HTTP_WAIT && exchange->server->draining)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (exchange->flow == HTTP_WAIT && !exchange->woken)
        server_park(exchange, EPOLLRDHUP); /* to see its client leave */
    else
        server_dispatch(exchange, response_make_piece);
    return 0;
}

static struct err *begin_stream(struct http_request *request)
{
    struct exchange *exchange = exchange_of(request);
    const struct http_stream *stream = &exchange->stream;
    TRY(make_piece(exchange));
    if (exchange->websocket) {
        set_response(request, MHD_HTTP_SWITCHING_PROTOCOLS, NULL, websocket_accept(exchange));
        return NULL;
    }
    uint64_t length = stream->length < 0 ? MHD_SIZE_UNKNOWN : (uint64_t)stream->length;
    set_response(request, MHD_HTTP_OK, stream->type,
                 MHD_create_response_from_callback(length, SEND_BLOCK_BYTES, on_read, exchange, NULL));
    if (stream->filename)
        http_add_header(request, "Content-Disposition",
                        arena_printf(request->arena, "attachment; filename=\"%s\"", stream->filename));
    if (stream->topic) /* or nginx would hold each line back until it had many */
        http_add_header(request, "X-Accel-Buffering", "no");
    if (text_equal(request->method, "HEAD")) /* libmicrohttpd 0.9.75 sends a last chunk even then */
        http_add_header(request, "Connection", "close");
    return NULL;
}

struct err *http_respond_stream(struct http_request *request, struct http_stream stream)
{
    exchange_of(request)->stream = stream;
    exchange_of(request)->step = begin_stream;
    if (stream.lines && http_wants_websocket(request))
        TRY(websocket_open(exchange_of(request)));
    return begin_stream(request);
}
