#include "front/grpc.h"

#include <endian.h>
#include <string.h>

#include "base/text.h"

enum { MESSAGE_BYTES_MAX = 2048 }; /* of an error's text, since clients limit their trailers */

bool grpc_is_type(const char *content_type)
{
    return text_equal(content_type, "application/grpc") || text_equal(content_type, "application/grpc+proto");
}

static size_t message_length(const struct grpc_call *call)
{
    uint32_t length;
    memcpy(&length, call->prefix + 1, sizeof length);
    return be32toh(length);
}

static void put_reply(struct exchange *exchange)
{
    uint32_t length = htobe32(exchange->reply.length);
    buf_append(&exchange->framed, "", 1);
    buf_append(&exchange->framed, &length, sizeof length);
    buf_append(&exchange->framed, exchange->reply.data, exchange->reply.length);
    buf_release(&exchange->reply);
}

static size_t take_prefix(struct grpc_call *call, struct exchange *exchange, const char *bytes, size_t count)
{
    size_t taken = MIN(count, GRPC_PREFIX_BYTES - call->prefix_count);
    memcpy(call->prefix + call->prefix_count, bytes, taken);
    call->prefix_count += taken;
    if (call->prefix[0] != 0)
        exchange_refuse(exchange, STATUS_UNSUPPORTED, "the message is compressed; send it as it is");
    if (call->prefix_count == GRPC_PREFIX_BYTES)
        exchange_expect(exchange, MAX(message_length(call), 1));
    return taken;
}

static void serve_message(struct grpc_call *call, struct exchange *exchange)
{
    *call = (struct grpc_call){ .any_message = true };
    exchange_serve(exchange);
    if (!exchange->streams || exchange->status != STATUS_OK)
        return;
    put_reply(exchange);
    exchange_hold(exchange, -(int64_t)exchange->body.length);
    buf_truncate(&exchange->body, 0);
    exchange->phase = EXCHANGE_ARRIVING;
}

void grpc_take(struct grpc_call *call, struct exchange *exchange, const char *bytes, size_t count)
{
    for (size_t taken; count > 0 && exchange->phase == EXCHANGE_ARRIVING; bytes += taken, count -= taken) {
        if (call->prefix_count < GRPC_PREFIX_BYTES) {
            taken = take_prefix(call, exchange, bytes, count);
        } else {
            taken = MIN(count, message_length(call) - exchange->body.length);
            exchange_take_body(exchange, bytes, taken);
        }
        bool whole = call->prefix_count == GRPC_PREFIX_BYTES && exchange->body.length == message_length(call);
        if (whole && exchange->phase == EXCHANGE_ARRIVING)
            serve_message(call, exchange);
    }
}

void grpc_end(const struct grpc_call *call, struct exchange *exchange)
{
    if (call->prefix_count == GRPC_PREFIX_BYTES)
        exchange_refuse(exchange, STATUS_INVALID, "the message is cut off after %zu of its %zu bytes; send it again",
                        exchange->body.length, message_length(call));
    else if (call->prefix_count > 0 || !call->any_message)
        exchange_refuse(exchange, STATUS_INVALID, "the call is cut off before its message; send it again");
    else if (exchange->phase == EXCHANGE_ARRIVING)
        exchange_finish(exchange, STATUS_OK);
}

static const char *code_of(enum status status)
{
    switch (status) {
    case STATUS_OK:
        return "0";
    case STATUS_INVALID:
        return "3"; /* INVALID_ARGUMENT */
    case STATUS_TOO_SLOW:
        return "4"; /* DEADLINE_EXCEEDED */
    case STATUS_NOT_FOUND:
        return "5";
    case STATUS_TOO_LARGE:
        return "8"; /* RESOURCE_EXHAUSTED */
    case STATUS_WRONG_METHOD:
    case STATUS_UNSUPPORTED:
    case STATUS_UNIMPLEMENTED:
        return "12"; /* UNIMPLEMENTED */
    case STATUS_UNAVAILABLE:
        return "14";
    default:
        return "13"; /* INTERNAL */
    }
}

static const char *percent_encode(struct arena *arena, const char *text)
{
    AUTO_BUF encoded = { 0 };
    for (const char *c = text; *c && (encoded.length < MESSAGE_BYTES_MAX || (*c & 0xc0) == 0x80); c++)
        if (*c >= ' ' && *c <= '~' && *c != '%')
            buf_append(&encoded, c, 1);
        else
            buf_printf(&encoded, "%%%02X", (uint8_t)*c);
    return text_trim(arena, buf_text(&encoded));
}

void grpc_conclude(struct grpc_call *call, struct exchange *exchange)
{
    call->status = code_of(exchange->status);
    if (exchange->status != STATUS_OK)
        call->message = percent_encode(exchange->arena, buf_text(&exchange->reply));
    else if (!exchange->streams)
        put_reply(exchange);
}
