/* A connection is not read while it has output that the client has not taken, or input that its dialect has not. So it
 * holds a bounded amount, however the client behaves. */
#include "front/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "base/log.h"

#define HTTP2_START "PRI "

enum { KEPT_BYTES_MAX = 16 * KIB }; /* of a buffer that is empty */

void connection_touch(struct connection *connection)
{
    if (connection->is_touched)
        return;
    connection->is_touched = true;
    connection->next_touched = connection->front->touched;
    connection->front->touched = connection;
}

void connection_kill(struct connection *connection)
{
    connection->front->figures.connections -= connection->phase != CONNECTION_DEAD;
    connection->phase = CONNECTION_DEAD;
    fd_cleanup(&connection->watched.fd);
    connection_touch(connection);
}

static void connection_free(struct connection *connection)
{
    while (!TAILQ_EMPTY(&connection->exchanges))
        exchange_free(TAILQ_FIRST(&connection->exchanges));
    if (connection->dialect)
        connection->dialect->close(connection);
    LIST_REMOVE(connection, link);
    buf_release(&connection->in);
    buf_release(&connection->out);
    free(connection);
}

static void empty(struct buf *buf)
{
    if (buf->capacity > KEPT_BYTES_MAX)
        buf_release(buf);
    buf_truncate(buf, 0);
}

/* Gives whether any of it was taken. */
static bool feed_again(struct connection *connection)
{
    struct buf *in = &connection->in;
    size_t taken = in->length > 0 ? connection->dialect->feed(connection, in->data, in->length) : 0;
    if (taken == 0)
        return false;
    memmove(in->data, in->data + taken, in->length - taken);
    buf_truncate(in, in->length - taken);
    if (in->length == 0)
        empty(in);
    return true;
}

static void choose_dialect(struct connection *connection, const char *start)
{
    connection->dialect = memcmp(start, HTTP2_START, strlen(HTTP2_START)) == 0 ? &dialect_http2 : &dialect_http1;
    connection->dialect->open(connection);
}

static void receive(struct connection *connection, const char *bytes, size_t count)
{
    size_t taken =
        connection->dialect && connection->in.length == 0 ? connection->dialect->feed(connection, bytes, count) : 0;
    if (taken < count)
        buf_append(&connection->in, bytes + taken, count - taken);
    if (!connection->dialect && connection->in.length >= strlen(HTTP2_START)) {
        choose_dialect(connection, connection->in.data);
        feed_again(connection);
    }
}

/* A client that has shut its side is taken to have gone. */
static void on_ready(struct front *front, struct watched *watched, uint32_t events)
{
    struct connection *connection = (struct connection *)watched;
    if (connection->phase == CONNECTION_DEAD)
        return;
    connection_touch(connection);
    if (events == EPOLLOUT)
        return;
    ssize_t count = events & EPOLLIN ? recv(watched->fd, front->block, sizeof front->block, 0) : 0;
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        connection_kill(connection);
    else if (count > 0 && connection->phase == CONNECTION_OPEN)
        receive(connection, front->block, count);
}

void connection_new(struct front *front, int fd)
{
    struct connection *connection = memory_new(sizeof *connection);
    *connection = (struct connection){ { fd, on_ready }, front, .events = EPOLLIN, .active = front->now };
    TAILQ_INIT(&connection->exchanges);
    LIST_INSERT_HEAD(&front->connections, connection, link);
    front->figures.connections++;
    if (log_err(front_watch(front, &connection->watched)))
        connection_kill(connection);
}

/* Gives whether all of it has gone. */
static bool send_output(struct connection *connection)
{
    struct buf *out = &connection->out;
    while (connection->sent < out->length) {
        ssize_t count =
            send(connection->watched.fd, out->data + connection->sent, out->length - connection->sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EAGAIN && errno != EINTR)
            connection_kill(connection);
        if (count < 0)
            return false;
        connection->sent += count;
    }
    connection->sent = 0;
    empty(out);
    return true;
}

static void linger(struct connection *connection)
{
    while (!TAILQ_EMPTY(&connection->exchanges))
        exchange_free(TAILQ_FIRST(&connection->exchanges));
    buf_release(&connection->in);
    shutdown(connection->watched.fd, SHUT_WR);
    connection->phase = CONNECTION_LINGERING;
}

static void advance(struct connection *connection)
{
    while (connection->phase <= CONNECTION_ENDING && send_output(connection)) {
        if (connection->phase == CONNECTION_ENDING)
            linger(connection);
        else
            connection->dialect->produce(connection);
        if (connection->phase == CONNECTION_OPEN && connection->out.length == 0 && !feed_again(connection))
            return;
    }
}

static void choose_events(struct connection *connection)
{
    uint32_t events = connection->out.length > 0                         ? EPOLLOUT
                      : connection->dialect && connection->in.length > 0 ? 0
                                                                         : EPOLLIN;
    struct epoll_event event = { events, { .ptr = connection } };
    if (events != connection->events &&
        epoll_ctl(connection->front->epoll, EPOLL_CTL_MOD, connection->watched.fd, &event) != 0)
        connection_kill(connection);
    connection->events = events;
}

void connection_settle(struct connection *connection)
{
    if (connection->dialect)
        advance(connection);
    if (connection->phase != CONNECTION_DEAD)
        choose_events(connection);
    connection->is_touched = false;
    if (connection->phase == CONNECTION_DEAD)
        connection_free(connection);
}

bool connection_is_served(const struct connection *connection)
{
    const struct exchange *exchange;
    TAILQ_FOREACH (exchange, &connection->exchanges, link)
        if (exchange->phase == EXCHANGE_SERVED)
            return true;
    return false;
}

void connection_expire(struct connection *connection)
{
    double timeout = connection->front->limits.timeout_seconds, now = connection->front->now;
    struct exchange *exchange;
    TAILQ_FOREACH (exchange, &connection->exchanges, link) {
        if (now - exchange->since < timeout)
            continue;
        if (exchange->phase == EXCHANGE_LEAVING)
            connection_kill(connection);
        exchange_refuse(exchange, STATUS_TOO_SLOW, "the request did not arrive whole within %g s; send it again",
                        timeout);
    }
    double patience = connection->phase == CONNECTION_OPEN ? FRONT_IDLE_TIMEOUTS * timeout : timeout;
    if (TAILQ_EMPTY(&connection->exchanges) && now - connection->active > patience)
        connection_kill(connection);
}
