/* HTTP/2 without TLS, by nghttp2. Each stream is an exchange. */
#include <nghttp2/nghttp2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "front/grpc.h"

enum { STREAM_WINDOW = 4 * MIB, CONNECTION_WINDOW = 16 * MIB, WRITE_BYTES = 64 * KIB };

struct http2 {
    nghttp2_session *session;
    bool said_goodbye;
};

struct h2_stream {
    struct exchange exchange;
    int32_t id;
    struct grpc_call call;
    size_t sent;
    bool headed, concluded;
};

static struct h2_stream *stream_of(nghttp2_session *session, int32_t id)
{
    return nghttp2_session_get_stream_user_data(session, id);
}

static int on_begin(nghttp2_session *session, const nghttp2_frame *frame, void *connection)
{
    if (frame->hd.type != NGHTTP2_HEADERS || frame->headers.cat != NGHTTP2_HCAT_REQUEST)
        return 0;
    struct h2_stream *stream = (struct h2_stream *)exchange_new(connection, sizeof *stream);
    stream->id = frame->hd.stream_id;
    return nghttp2_session_set_stream_user_data(session, stream->id, stream);
}

/* A stream that is only refused still holds memory while its client does not read. Far over the limit, it is reset. */
static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name, size_t name_length,
                     const uint8_t *value, size_t length, uint8_t flags, void *connection)
{
    (void)flags;
    const struct front *front = ((struct connection *)connection)->front;
    struct h2_stream *stream = stream_of(session, frame->hd.stream_id);
    if (!stream || frame->headers.cat != NGHTTP2_HCAT_REQUEST)
        return 0;
    if (length > FRONT_HEAD_BYTES_MAX || front->figures.held_bytes > 2 * front->limits.held_bytes)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    exchange_take_header(&stream->exchange, (const char *)name, name_length, (const char *)value, length);
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes, size_t count,
                   void *unused)
{
    (void)flags, (void)unused;
    struct h2_stream *stream = stream_of(session, id);
    if (stream && stream->exchange.grpc)
        grpc_take(&stream->call, &stream->exchange, (const char *)bytes, count);
    else if (stream)
        exchange_take_body(&stream->exchange, (const char *)bytes, count);
    return 0;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *unused)
{
    (void)unused;
    struct h2_stream *stream = stream_of(session, frame->hd.stream_id);
    if (!stream || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
        return 0;
    struct exchange *exchange = &stream->exchange;
    if (exchange->phase == EXCHANGE_ARRIVING) /* a reply that has begun must keep its form */
        exchange->grpc = grpc_is_type(exchange->type);
    if (!exchange->path)
        exchange_refuse(exchange, STATUS_INVALID, "the request has no path");
    if (!(frame->hd.flags & NGHTTP2_FLAG_END_STREAM))
        return 0;
    if (exchange->grpc)
        grpc_end(&stream->call, exchange);
    else
        exchange_serve(exchange);
    return 0;
}

static int on_close(nghttp2_session *session, int32_t id, uint32_t code, void *unused)
{
    (void)code, (void)unused;
    struct h2_stream *stream = stream_of(session, id);
    if (stream)
        exchange_free(&stream->exchange);
    return 0;
}

static size_t feed(struct connection *connection, const char *bytes, size_t count)
{
    const struct http2 *http = connection->state;
    if (nghttp2_session_mem_recv(http->session, (const uint8_t *)bytes, count) < 0)
        connection_kill(connection);
    return count;
}

/* nghttp2 copies it, and puts the name in lower case. */
static nghttp2_nv field(const char *name, const char *value)
{
    return (nghttp2_nv){ (uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), NGHTTP2_NV_FLAG_NONE };
}

static ssize_t give_data(nghttp2_session *session, int32_t id, uint8_t *to, size_t room, uint32_t *flags,
                         nghttp2_data_source *source, void *unused)
{
    (void)unused;
    struct h2_stream *stream = source->ptr;
    const struct buf *out = stream->exchange.grpc ? &stream->exchange.framed : &stream->exchange.reply;
    size_t count = MIN(room, out->length - stream->sent);
    memcpy(to, buf_text(out) + stream->sent, count);
    stream->sent += count;
    if (!stream->concluded || stream->sent < out->length)
        return count > 0 ? (ssize_t)count : NGHTTP2_ERR_DEFERRED;
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    if (!stream->exchange.grpc)
        return (ssize_t)count;
    *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
    const char *message = stream->call.message;
    nghttp2_nv trailers[] = { field("grpc-status", stream->call.status),
                              field("grpc-message", message ? message : "") };
    return nghttp2_submit_trailer(session, id, trailers, message ? 2 : 1) == 0 ? (ssize_t)count
                                                                               : NGHTTP2_ERR_CALLBACK_FAILURE;
}

static void send_head(nghttp2_session *session, struct h2_stream *stream)
{
    const struct exchange *exchange = &stream->exchange;
    struct reply_headers headers = { { { "content-type", "application/grpc" } }, .count = 1 };
    char status[16];
    snprintf(status, sizeof status, "%d", exchange->grpc ? STATUS_OK : exchange->status);
    if (!exchange->grpc)
        exchange_list_headers(exchange, &headers);
    nghttp2_nv fields[1 + REPLY_HEADERS_MAX] = { field(":status", status) };
    for (size_t i = 0; i < headers.count; i++)
        fields[1 + i] = field(headers.items[i].name, headers.items[i].value);
    nghttp2_data_provider body = { { .ptr = stream }, give_data };
    nghttp2_submit_response(session, stream->id, fields, 1 + headers.count,
                            text_equal(exchange->method, "HEAD") ? NULL : &body);
}

static void respond(nghttp2_session *session, struct h2_stream *stream)
{
    struct exchange *exchange = &stream->exchange;
    bool finished = exchange->phase == EXCHANGE_LEAVING;
    if (stream->concluded || (!finished && stream->sent == exchange->framed.length))
        return;
    if (finished && exchange->grpc)
        grpc_conclude(&stream->call, exchange);
    if (stream->headed)
        nghttp2_session_resume_data(session, stream->id);
    else
        send_head(session, stream);
    stream->headed = true;
    stream->concluded = finished;
}

static void produce(struct connection *connection)
{
    struct http2 *http = connection->state;
    nghttp2_session *session = http->session;
    struct exchange *exchange;
    TAILQ_FOREACH (exchange, &connection->exchanges, link)
        respond(session, (struct h2_stream *)exchange);
    if (connection->front->figures.stopping && !http->said_goodbye)
        http->said_goodbye =
            nghttp2_submit_goaway(session, NGHTTP2_FLAG_NONE, nghttp2_session_get_last_proc_stream_id(session),
                                  NGHTTP2_NO_ERROR, NULL, 0) == 0;
    const uint8_t *bytes;
    ssize_t count = 0;
    while (connection->out.length < WRITE_BYTES && (count = nghttp2_session_mem_send(session, &bytes)) > 0)
        buf_append(&connection->out, bytes, count);
    if (count < 0)
        connection_kill(connection);
    else if (!nghttp2_session_want_read(session) && !nghttp2_session_want_write(session))
        connection->phase = CONNECTION_ENDING;
}

static nghttp2_session *new_session(struct connection *connection)
{
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *options = NULL;
    nghttp2_session *session = NULL;
    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_option_new(&options);
    nghttp2_option_set_no_closed_streams(memory_check(options), true);
    nghttp2_session_callbacks_set_on_begin_headers_callback(memory_check(callbacks), on_begin);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    nghttp2_session_server_new2(&session, callbacks, connection, options);
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_option_del(options);
    return memory_check(session);
}

static void open_http2(struct connection *connection)
{
    static const nghttp2_settings_entry settings[] = {
        { NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, FRONT_STREAMS_MAX },
        { NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, STREAM_WINDOW },
        { NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, FRONT_HEAD_BYTES_MAX },
    };
    struct http2 *http = connection->state = memory_new(sizeof *http);
    http->session = new_session(connection);
    nghttp2_submit_settings(http->session, NGHTTP2_FLAG_NONE, settings, COUNT(settings));
    nghttp2_session_set_local_window_size(http->session, NGHTTP2_FLAG_NONE, 0, CONNECTION_WINDOW);
}

static void close_http2(struct connection *connection)
{
    struct http2 *http = connection->state;
    nghttp2_session_del(http->session);
    free(http);
}

const struct dialect dialect_http2 = { open_http2, feed, produce, close_http2 };
