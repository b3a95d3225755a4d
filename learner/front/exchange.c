#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "front/connection.h"

enum { EXCHANGE_BYTES = 3 * KIB }; /* which holds all that a small request needs, but for its body and reply */

struct exchange *exchange_new(struct connection *connection, size_t bytes)
{
    struct arena *arena = arena_with_room(EXCHANGE_BYTES);
    struct exchange *exchange = arena_alloc(arena, 1, bytes);
    exchange->arena = arena;
    exchange->connection = connection;
    exchange->since = connection->active = connection->front->now;
    TAILQ_INSERT_TAIL(&connection->exchanges, exchange, link);
    exchange_hold(exchange, EXCHANGE_BYTES);
    return exchange;
}

void exchange_free(struct exchange *exchange)
{
    struct connection *connection = exchange->connection;
    const struct front_service *service = connection->front->service;
    if (exchange->phase == EXCHANGE_SERVED)
        service->abandon(service->context, exchange);
    connection->active = connection->front->now;
    TAILQ_REMOVE(&connection->exchanges, exchange, link);
    exchange_hold(exchange, -exchange->held);
    buf_release(&exchange->body);
    buf_release(&exchange->reply);
    buf_release(&exchange->framed);
    arena_free(exchange->arena);
}

void exchange_hold(struct exchange *exchange, int64_t bytes)
{
    exchange->held += bytes;
    exchange->connection->front->figures.held_bytes += bytes;
}

void exchange_take_header(struct exchange *exchange, const char *name, size_t name_length, const char *value,
                          size_t length)
{
    const struct {
        const char *name, **place;
    } kept[] = {
        { ":path", &exchange->path },
        { ":method", &exchange->method },
        { "content-type", &exchange->type },
        { "content-encoding", &exchange->encoding },
        { "inference-header-content-length", &exchange->json_length },
    };
    for (size_t i = 0; i < COUNT(kept); i++) {
        if (*kept[i].place || name_length != strlen(kept[i].name) || strncasecmp(name, kept[i].name, name_length) != 0)
            continue;
        char *copy = arena_copy(exchange->arena, value, length), *rest = copy;
        *kept[i].place = copy;
        exchange_hold(exchange, (int64_t)length);
        if (kept[i].place == &exchange->path && strsep(&rest, "?"))
            exchange->query = rest;
    }
}

void exchange_refuse(struct exchange *exchange, enum status status, const char *format, ...)
{
    if (exchange->phase != EXCHANGE_ARRIVING)
        return;
    va_list args;
    va_start(args, format);
    const char *message = arena_vprintf(exchange->arena, format, args);
    va_end(args);
    exchange_hold(exchange, -(int64_t)exchange->body.length);
    buf_release(&exchange->body);
    const struct front_service *service = exchange->connection->front->service;
    service->refuse(service->context, exchange, status, message);
}

void exchange_expect(struct exchange *exchange, uint64_t bytes)
{
    const struct front *front = exchange->connection->front;
    if (exchange->phase != EXCHANGE_ARRIVING)
        return;
    if (bytes > (uint64_t)front->limits.request_bytes)
        exchange_refuse(exchange, STATUS_TOO_LARGE,
                        "the request is over the limit of %s; send fewer samples at a time, or raise --max_request_mb",
                        text_from_bytes(exchange->arena, front->limits.request_bytes));
    else if (bytes > 0 && front->figures.held_bytes > front->limits.held_bytes)
        exchange_refuse(exchange, STATUS_UNAVAILABLE, "the server holds its limit of %s of requests; try again shortly",
                        text_from_bytes(exchange->arena, front->limits.held_bytes));
}

void exchange_take_body(struct exchange *exchange, const char *bytes, size_t count)
{
    exchange_expect(exchange, exchange->body.length + count);
    if (exchange->phase != EXCHANGE_ARRIVING)
        return;
    buf_append(&exchange->body, bytes, count);
    exchange_hold(exchange, (int64_t)count);
}

void exchange_serve(struct exchange *exchange)
{
    if (exchange->phase != EXCHANGE_ARRIVING)
        return;
    const struct front *front = exchange->connection->front;
    exchange->phase = EXCHANGE_SERVED;
    exchange->since = front->now;
    front->service->serve(front->service->context, exchange);
    exchange_hold(exchange, exchange->work_bytes);
}

void exchange_finish(struct exchange *exchange, enum status status)
{
    exchange->status = status;
    exchange->phase = EXCHANGE_LEAVING;
    if (!exchange->connection)
        return;
    exchange->since = exchange->connection->front->now;
    exchange_hold(exchange, (int64_t)exchange->reply.length);
    connection_touch(exchange->connection);
}

static void add_header(struct reply_headers *headers, const char *name, const char *value)
{
    headers->items[headers->count].name = name;
    headers->items[headers->count].value = value;
    headers->count += value != NULL;
}

void exchange_list_headers(const struct exchange *exchange, struct reply_headers *headers)
{
    headers->count = 0;
    snprintf(headers->length, sizeof headers->length, "%zu", exchange->reply.length);
    add_header(headers, "Content-Length", headers->length);
    add_header(headers, "Content-Type", exchange->reply_type);
    add_header(headers, "Allow", exchange->allow);
    add_header(headers, "Retry-After", exchange->status == STATUS_UNAVAILABLE ? "1" : NULL);
    if (exchange->reply_json_length == 0)
        return;
    snprintf(headers->json_length, sizeof headers->json_length, "%zu", exchange->reply_json_length);
    add_header(headers, "Inference-Header-Content-Length", headers->json_length);
}
