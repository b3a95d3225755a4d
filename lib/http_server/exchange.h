/* The inside of the server. An exchange belongs to the loop's thread, except from server_dispatch() until its step
 * has ended, when its connection is suspended and it belongs to one worker. */
#pragma once

#include <microhttpd.h>
#include <pthread.h>
#include <sys/queue.h>

#include "http_server/http_server.h"

struct exchange {
    struct http_request request; /* first, so that a request can be turned back into its exchange */
    struct http_server *server;
    struct MHD_Connection *connection;

    /* Only ever touched by the loop. */
    TAILQ_ENTRY(exchange) in_all;
    const char *topic;
    bool admitted; /* the outcome of `begin` has been acted on */
    bool parked;   /* suspended until its topic is woken */
    bool woken;    /* since its last step began */

    TAILQ_ENTRY(exchange) in_queue;
    void (*task)(struct exchange *exchange);
    http_step *step;
    enum http_lane lane, wanted_lane;

    /* The body. */
    int64_t limit, received, drained;
    struct http_upload *uploads;
    struct MHD_PostProcessor *form;
    struct err *body_err;

    /* The response. */
    unsigned status;
    struct MHD_Response *response;
    struct http_stream stream;
    struct buf piece;
    size_t piece_sent;
    enum http_flow flow;
    bool broken; /* a step failed, or the client left */
};

TAILQ_HEAD(exchange_list, exchange);

struct lane {
    struct exchange_list waiting;
    pthread_cond_t work;
};

struct worker_thread {
    struct http_server *server;
    enum http_lane lane;
    pthread_t thread;
};

enum { QUICK_WORKERS = 4, SLOW_WORKERS = 8, WORKER_COUNT = QUICK_WORKERS + SLOW_WORKERS + 1 };

struct http_server {
    const struct http_service *service;
    struct MHD_Daemon *daemon;
    int epoll, bell; /* the bell is an eventfd that calls the loop */
    pthread_t loop;
    struct worker_thread workers[WORKER_COUNT];
    struct exchange_list all; /* the loop's */

    pthread_mutex_t lock; /* guards the rest */
    struct lane lanes[HTTP_LANE_COUNT];
    struct exchange_list done;
    struct buf topics; /* those to wake, each with its NUL; "" is all */
    bool stopping;
};

static inline struct exchange *exchange_of(struct http_request *request)
{
    return (struct exchange *)request;
}

static inline bool exchange_is_moving(const struct exchange *exchange)
{
    return exchange->wanted_lane != exchange->lane;
}

/* server.c; both suspend the connection, and so must be called from one of its callbacks. */
void server_dispatch(struct exchange *exchange, void (*task)(struct exchange *));
void server_park(struct exchange *exchange);

/* exchange.c: libmicrohttpd's two callbacks. */
enum MHD_Result exchange_advance(void *server, struct MHD_Connection *connection, const char *path, const char *method,
                                 const char *version, const char *bytes, size_t *count, void **slot);
void exchange_end(void *server, struct MHD_Connection *connection, void **slot, enum MHD_RequestTerminationCode why);

/* body.c */
bool body_is_worth_reading(struct exchange *exchange);
/* False once so much has been thrown away that the connection should be closed. */
bool body_take(struct exchange *exchange, const char *bytes, size_t count);
void body_finish(struct exchange *exchange);
void body_release(struct exchange *exchange);
