/* HTTP/1.1 by http-parser, one request at a time: the parser is paused from the end of each until its reply has gone.
 */
#include <http_parser.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "front/connection.h"

struct http1 {
    http_parser parser;
    struct connection *connection;
    struct exchange *exchange; /* or NULL */
    struct buf target, name, value;
    bool in_value, expects_continue;
    bool whole, replied;
};

static int on_begin(http_parser *parser)
{
    struct http1 *http = parser->data;
    http->exchange = exchange_new(http->connection, sizeof(struct exchange));
    http->in_value = http->expects_continue = http->whole = http->replied = false;
    buf_truncate(&http->target, 0);
    return 0;
}

static int on_target(http_parser *parser, const char *bytes, size_t count)
{
    buf_append(&((struct http1 *)parser->data)->target, bytes, count);
    return 0;
}

static void end_header(struct http1 *http)
{
    if (!http->in_value)
        return;
    exchange_take_header(http->exchange, http->name.data, http->name.length, http->value.data, http->value.length);
    http->expects_continue |= strcasecmp(buf_text(&http->name), "Expect") == 0;
    buf_truncate(&http->name, 0);
    buf_truncate(&http->value, 0);
    http->in_value = false;
}

static int on_name(http_parser *parser, const char *bytes, size_t count)
{
    struct http1 *http = parser->data;
    end_header(http);
    buf_append(&http->name, bytes, count);
    return 0;
}

static int on_value(http_parser *parser, const char *bytes, size_t count)
{
    struct http1 *http = parser->data;
    http->in_value = true;
    buf_append(&http->value, bytes, count);
    return 0;
}

static void take_target(struct http1 *http)
{
    exchange_take_header(http->exchange, ":path", strlen(":path"), http->target.data, http->target.length);
}

/* A client that asks to upgrade, as `curl --http2` does, is answered as if it had not. */
static int on_head(http_parser *parser)
{
    struct http1 *http = parser->data;
    end_header(http);
    take_target(http);
    parser->upgrade = false;
    http->exchange->method = http_method_str(parser->method);
    exchange_expect(http->exchange, parser->flags & F_CONTENTLENGTH ? parser->content_length : 0);
    if (http->expects_continue && http->exchange->phase == EXCHANGE_ARRIVING)
        buf_puts(&http->connection->out, "HTTP/1.1 100 Continue\r\n\r\n");
    return 0;
}

static int on_body(http_parser *parser, const char *bytes, size_t count)
{
    exchange_take_body(((struct http1 *)parser->data)->exchange, bytes, count);
    return 0;
}

static int on_end(http_parser *parser)
{
    struct http1 *http = parser->data;
    end_header(http); /* a trailer */
    http->whole = true;
    http_parser_pause(parser, true);
    exchange_serve(http->exchange);
    return 0;
}

static void refuse_syntax(struct http1 *http, enum http_errno fault)
{
    if (!http->exchange)
        on_begin(&http->parser);
    take_target(http);
    if (fault == HPE_HEADER_OVERFLOW)
        exchange_refuse(http->exchange, STATUS_TOO_LARGE, "the URL and headers are over the limit of %d bytes",
                        FRONT_HEAD_BYTES_MAX);
    else
        exchange_refuse(http->exchange, STATUS_INVALID, "this is not HTTP, which is spoken here without TLS: %s",
                        http_errno_description(fault));
}

static size_t feed(struct connection *connection, const char *bytes, size_t count)
{
    static const http_parser_settings settings = {
        .on_message_begin = on_begin,
        .on_url = on_target,
        .on_header_field = on_name,
        .on_header_value = on_value,
        .on_headers_complete = on_head,
        .on_body = on_body,
        .on_message_complete = on_end,
    };
    struct http1 *http = connection->state;
    if (HTTP_PARSER_ERRNO(&http->parser) != HPE_OK)
        return 0;
    size_t taken = http_parser_execute(&http->parser, &settings, bytes, count);
    enum http_errno fault = HTTP_PARSER_ERRNO(&http->parser);
    if (fault == HPE_OK || fault == HPE_PAUSED)
        return taken;
    refuse_syntax(http, fault);
    return count;
}

static void put_header(struct buf *out, const char *name, const char *value)
{
    buf_puts(out, name);
    buf_puts(out, ": ");
    buf_puts(out, value);
    buf_puts(out, "\r\n");
}

static void put_reply(struct http1 *http, bool last)
{
    struct buf *out = &http->connection->out;
    struct exchange *exchange = http->exchange;
    struct reply_headers headers;
    exchange_list_headers(exchange, &headers);
    if (exchange->status == STATUS_OK)
        buf_puts(out, "HTTP/1.1 200 OK\r\n");
    else
        buf_printf(out, "HTTP/1.1 %d %s\r\n", exchange->status, http_status_str((enum http_status)exchange->status));
    for (size_t i = 0; i < headers.count; i++)
        put_header(out, headers.items[i].name, headers.items[i].value);
    if (last || http->parser.http_minor == 0)
        put_header(out, "Connection", last ? "close" : "keep-alive");
    buf_puts(out, "\r\n");
    buf_append(out, exchange->reply.data, text_equal(exchange->method, "HEAD") ? 0 : exchange->reply.length);
    buf_release(&exchange->reply);
}

static void produce(struct connection *connection)
{
    struct http1 *http = connection->state;
    if (!http->exchange || http->exchange->phase != EXCHANGE_LEAVING)
        return;
    if (http->replied) {
        exchange_free(TAKE(http->exchange));
        http_parser_pause(&http->parser, false);
        return;
    }
    bool last = !http->whole || !http_should_keep_alive(&http->parser) || connection->front->figures.stopping;
    put_reply(http, last);
    http->replied = true;
    if (last)
        connection->phase = CONNECTION_ENDING;
}

static void open_http1(struct connection *connection)
{
    struct http1 *http = connection->state = memory_new(sizeof *http);
    http->connection = connection;
    http_parser_set_max_header_size(FRONT_HEAD_BYTES_MAX);
    http_parser_init(&http->parser, HTTP_REQUEST);
    http->parser.data = http;
}

static void close_http1(struct connection *connection)
{
    struct http1 *http = connection->state;
    buf_release(&http->target);
    buf_release(&http->name);
    buf_release(&http->value);
    free(http);
}

const struct dialect dialect_http1 = { open_http1, feed, produce, close_http1 };
