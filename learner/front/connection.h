/* What the files of the front share. */
#pragma once

#include "front/front.h"

enum { FRONT_READ_BYTES = 256 * KIB, FRONT_PORTS_MAX = 8 };

/* The first member of whatever epoll watches. */
struct watched {
    int fd;
    void (*ready)(struct front *front, struct watched *watched, uint32_t events);
};

struct front {
    struct front_limits limits;
    const struct front_service *service;
    struct front_figures figures;
    int epoll;
    struct watched ports[FRONT_PORTS_MAX];
    size_t n_ports;
    char *socket_path; /* or NULL */
    LIST_HEAD(, connection) connections;
    struct connection *touched; /* those that are due to be settled */
    double now;
    char block[FRONT_READ_BYTES];
};

/* HTTP/1.1 or HTTP/2. */
struct dialect {
    void (*open)(struct connection *connection);
    /* Gives how many it has taken. The rest are offered again once all output has gone. */
    size_t (*feed)(struct connection *connection, const char *bytes, size_t count);
    /* Called while `out` is empty: appends to it what is due. */
    void (*produce)(struct connection *connection);
    /* Called once the connection's exchanges have been freed. */
    void (*close)(struct connection *connection);
};

extern const struct dialect dialect_http1, dialect_http2;

struct connection {
    struct watched watched;
    struct front *front;
    const struct dialect *dialect; /* NULL until its first bytes have come */
    void *state;                   /* the dialect's */
    TAILQ_HEAD(, exchange) exchanges;
    struct buf in, out;
    size_t sent; /* of `out` */
    uint32_t events;
    double active; /* when an exchange last began or ended */
    enum {
        CONNECTION_OPEN,
        CONNECTION_ENDING,    /* once `out` has gone */
        CONNECTION_LINGERING, /* reading what the client still sends, since a reset could destroy the reply */
        CONNECTION_DEAD,
    } phase;
    bool is_touched;
    struct connection *next_touched;
    LIST_ENTRY(connection) link;
};

/* Takes over `fd`. */
void connection_new(struct front *front, int fd);
/* Has connection_settle() called later in this turn. */
void connection_touch(struct connection *connection);
/* Sends what it can, or frees the connection if it is dead. */
void connection_settle(struct connection *connection);
void connection_kill(struct connection *connection);
/* Ends what has taken too long. */
void connection_expire(struct connection *connection);
/* Whether the service is working for it. */
bool connection_is_served(const struct connection *connection);

/* A zeroed struct of `bytes` bytes that starts with an exchange. */
struct exchange *exchange_new(struct connection *connection, size_t bytes);
void exchange_free(struct exchange *exchange);
/* Keeps the header if it is one that matters, and is the first of its name. HTTP/2's :method and :path are such. */
void exchange_take_header(struct exchange *exchange, const char *name, size_t name_length, const char *value,
                          size_t length);
/* Refuses it if its body could not have that many bytes. These four do nothing unless it is still arriving. */
void exchange_expect(struct exchange *exchange, uint64_t bytes);
void exchange_take_body(struct exchange *exchange, const char *bytes, size_t count);
void exchange_refuse(struct exchange *exchange, enum status status, const char *format, ...) PRINTF(3, 4);
void exchange_serve(struct exchange *exchange);
/* Counts more bytes, or fewer, against the front's limit, until the exchange is freed. */
void exchange_hold(struct exchange *exchange, int64_t bytes);

enum { REPLY_HEADERS_MAX = 5 };

struct reply_headers {
    struct {
        const char *name, *value;
    } items[REPLY_HEADERS_MAX];
    size_t count;
    char length[24], json_length[24];
};

/* Of a reply that is not gRPC's. */
void exchange_list_headers(const struct exchange *exchange, struct reply_headers *headers);

/* Accepts what waits at the ports, and closes them. */
void front_close_ports(struct front *front);
MUST_USE struct err *front_watch(struct front *front, struct watched *watched);
