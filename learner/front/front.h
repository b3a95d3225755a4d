/* The model server's sockets. Each speaks HTTP/1.1, and HTTP/2 with gRPC, as a client's first bytes show.
 *
 * One thread does everything, in turns: it reads all that has come, lets the service do one piece of its work, and
 * writes what is ready. Requests that came together are so worked on together, and a lone one waits for nothing. That
 * is why this is not lib/http_server, which hands each request to another thread. */
#pragma once

#include "base/err.h"
#include "front/exchange.h"

enum {
    FRONT_HEAD_BYTES_MAX = 32 * KIB, /* of a request's target and headers */
    FRONT_STREAMS_MAX = 128,         /* on one connection of HTTP/2 */
    FRONT_IDLE_TIMEOUTS = 10,        /* after which a connection that asks nothing is closed */
    FRONT_STOP_SECONDS = 25,
};

struct front_limits {
    int64_t connections; /* lowered to fit the limit on open files. One more closes that which has been idle longest */
    int64_t request_bytes;
    int64_t held_bytes;     /* of all requests and replies together */
    double timeout_seconds; /* for a request to arrive, and for a reply to be taken */
};

struct front_service {
    void *context;
    /* Calls exchange_finish(), now or from a later `work`. */
    void (*serve)(void *context, struct exchange *exchange);
    /* Calls it now, with the protocol's own form of the message. The request may be incomplete. */
    void (*refuse)(void *context, struct exchange *exchange, enum status status, const char *message);
    /* The client has gone before the exchange was finished, and it is about to be freed. */
    void (*abandon)(void *context, struct exchange *exchange);
    /* Does a short piece of what waits, if anything does. */
    void (*work)(void *context);
    bool (*has_work)(void *context);
};

struct front_figures {
    int64_t connections, held_bytes;
    bool stopping;
};

struct front;

MUST_USE struct err *front_new(const struct front_limits *limits, struct front **front);
void front_free(struct front *front);
DEFINE_AUTO(front)

/* `host` is an address in numbers, or NULL for all. A *port of 0 is replaced by a free one. */
MUST_USE struct err *front_listen(struct front *front, const char *host, int *port);
/* Takes the place of a socket on which nothing listens any more. Its name is removed when the front stops. */
MUST_USE struct err *front_listen_locally(struct front *front, const char *path);

/* Serves until `stop_fd` turns readable. It then takes no new connection, and finishes the requests that have begun. */
MUST_USE struct err *front_run(struct front *front, const struct front_service *service, int stop_fd);
/* Stays up to date. */
const struct front_figures *front_figures(const struct front *front);
