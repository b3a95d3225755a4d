/* The threads: the loop that owns the sockets, and the workers that run the steps. */
#include "http_server/exchange.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"

enum { SPARE_DESCRIPTORS = 128 };

/* This and the next are called with the lock held. */
static void enqueue(struct exchange *exchange, enum http_lane which)
{
    struct lane *lane = &exchange->server->lanes[which];
    struct exchange_list *queue = exchange->response ? &lane->streams : &lane->requests;
    exchange->lane = exchange->wanted_lane = which;
    TAILQ_INSERT_TAIL(queue, exchange, in_queue);
    pthread_cond_signal(&lane->work);
}

static struct exchange *dequeue(struct lane *lane)
{
    bool of_streams = TAILQ_EMPTY(&lane->requests) || (lane->streams_turn && !TAILQ_EMPTY(&lane->streams));
    struct exchange_list *queue = of_streams ? &lane->streams : &lane->requests;
    struct exchange *exchange = TAILQ_FIRST(queue);
    if (exchange)
        TAILQ_REMOVE(queue, exchange, in_queue);
    lane->streams_turn = !of_streams;
    return exchange;
}

struct err *http_run_in(struct http_request *request, enum http_lane lane)
{
    exchange_of(request)->wanted_lane = lane;
    return exchange_is_moving(exchange_of(request)) ? err_new(ERR_CANCELLED, "moving to another lane") : NULL;
}

static void suspend(struct exchange *exchange)
{
    if (!exchange->upgraded)
        MHD_suspend_connection(exchange->connection);
}

static void resume(struct exchange *exchange)
{
    if (exchange->upgraded)
        websocket_pump(exchange);
    else
        MHD_resume_connection(exchange->connection);
}

void server_dispatch(struct exchange *exchange, void (*task)(struct exchange *))
{
    struct http_server *server = exchange->server;
    suspend(exchange);
    exchange->task = task;
    exchange->woken = false;
    pthread_mutex_lock(&server->lock);
    enqueue(exchange, HTTP_QUICK);
    pthread_mutex_unlock(&server->lock);
}

/* libmicrohttpd does not watch a suspended socket, so we do. */
void server_park(struct exchange *exchange, uint32_t events)
{
    suspend(exchange);
    exchange->parked = true;
    struct epoll_event event = { .events = events, .data.ptr = exchange };
    epoll_ctl(exchange->server->epoll, EPOLL_CTL_ADD, exchange_socket(exchange), &event);
}

static void unpark(struct exchange *exchange)
{
    exchange->parked = false;
    epoll_ctl(exchange->server->epoll, EPOLL_CTL_DEL, exchange_socket(exchange), NULL);
    resume(exchange);
}

static void wake(struct exchange *exchange)
{
    exchange->woken = true;
    if (exchange->parked)
        unpark(exchange);
}

static void wake_topic(struct http_server *server, const char *topic)
{
    struct exchange *exchange;
    TAILQ_FOREACH (exchange, &server->all, in_all)
        if (!*topic || text_equal(exchange->topic, topic))
            wake(exchange);
}

void http_server_wake(struct http_server *server, const char *topic)
{
    pthread_mutex_lock(&server->lock);
    buf_append(&server->topics, topic ? topic : "", topic ? strlen(topic) + 1 : 1);
    pthread_mutex_unlock(&server->lock);
    eventfd_write(server->bell, 1);
}

static void *run_worker(void *argument)
{
    const struct worker_thread *self = argument;
    struct http_server *server = self->server;
    struct lane *lane = &server->lanes[self->lane];
    void *worker = server->service->worker_new(server->service->context);
    pthread_mutex_lock(&server->lock);
    while (!server->stopping) {
        struct exchange *exchange = dequeue(lane);
        if (!exchange) {
            pthread_cond_wait(&lane->work, &server->lock);
            continue;
        }
        pthread_mutex_unlock(&server->lock);
        exchange->request.worker = worker;
        exchange->task(exchange);
        pthread_mutex_lock(&server->lock);
        if (exchange_is_moving(exchange)) {
            enqueue(exchange, exchange->wanted_lane);
            continue;
        }
        TAILQ_INSERT_TAIL(&server->done, exchange, in_queue);
        eventfd_write(server->bell, 1);
    }
    pthread_mutex_unlock(&server->lock);
    server->service->worker_free(worker);
    return NULL;
}

static void resume_all(struct exchange_list *list)
{
    for (struct exchange *exchange; (exchange = TAILQ_FIRST(list));) {
        TAILQ_REMOVE(list, exchange, in_queue);
        resume(exchange);
    }
}

/* Takes what other threads have left for the loop. False once it should end. */
static bool answer_bell(struct http_server *server)
{
    eventfd_t rings;
    eventfd_read(server->bell, &rings);
    struct exchange_list done = TAILQ_HEAD_INITIALIZER(done);
    pthread_mutex_lock(&server->lock);
    TAILQ_CONCAT(&done, &server->done, in_queue);
    AUTO_BUF topics = server->topics;
    server->topics = (struct buf){ 0 };
    bool stopping = server->stopping;
    pthread_mutex_unlock(&server->lock);
    resume_all(&done);
    for (size_t at = 0; at < topics.length; at += strlen(topics.data + at) + 1)
        wake_topic(server, topics.data + at);
    return !stopping;
}

static void await_events(struct http_server *server)
{
    MHD_UNSIGNED_LONG_LONG timeout_ms = 1000 * HTTP_RECHECK_SECONDS, asked;
    if (MHD_get_timeout(server->daemon, &asked) == MHD_YES)
        timeout_ms = MIN(timeout_ms, asked);
    struct epoll_event events[64];
    int count = epoll_wait(server->epoll, events, COUNT(events), (int)timeout_ms);
    for (int i = 0; i < count; i++) {
        struct exchange *exchange = events[i].data.ptr;
        if (exchange) {
            exchange->broken |= !exchange->upgraded; /* any other is watched only for its client's leaving */
            unpark(exchange);
        }
    }
}

static void *run_loop(void *argument)
{
    struct http_server *server = argument;
    for (double rechecked = clock_seconds(); answer_bell(server); await_events(server)) {
        if (clock_seconds() - rechecked >= HTTP_RECHECK_SECONDS) {
            wake_topic(server, "");
            rechecked = clock_seconds();
        }
        MHD_run(server->daemon);
    }
    return NULL;
}

static struct err *open_listener(const char *host, int port, int *out)
{
    AUTO(arena) scratch = arena_new();
    struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM }, *address;
    if (getaddrinfo(host, arena_printf(scratch, "%d", port), &hints, &address) != 0)
        return err_new(ERR_INVALID, "cannot listen on '%s'; give an address such as 127.0.0.1 or 0.0.0.0", host);
    AUTO_FD fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct err *err = NULL;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0 ||
        bind(fd, address->ai_addr, address->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0)
        err = errno == EADDRINUSE ? err_new(ERR_CONFLICT, "port %d is in use; choose another with --port", port)
                                  : err_errno("cannot listen on %s port %d", host, port);
    freeaddrinfo(address);
    *out = err ? -1 : fd_take(&fd);
    return err;
}

/* Takes all the descriptors that we may have. A connection with an upload needs three. */
static unsigned connection_limit(void)
{
    struct rlimit limit = { 0 };
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return MIN(HTTP_CONNECTIONS_MAX, (MAX(limit.rlim_cur, 2 * SPARE_DESCRIPTORS) - SPARE_DESCRIPTORS) / 3);
}

static struct err *start_daemon(struct http_server *server, int listener)
{
    server->daemon =
        MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_ALLOW_UPGRADE, 0, NULL, NULL, exchange_advance,
                         server, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, exchange_end, server,
                         MHD_OPTION_CONNECTION_LIMIT, connection_limit(), MHD_OPTION_CONNECTION_TIMEOUT,
                         (unsigned)HTTP_IDLE_SECONDS, MHD_OPTION_END);
    if (!server->daemon)
        return err_errno("cannot start libmicrohttpd");
    int inner = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    struct epoll_event readable = { .events = EPOLLIN };
    server->epoll = epoll_create1(EPOLL_CLOEXEC);
    server->bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (epoll_ctl(server->epoll, EPOLL_CTL_ADD, inner, &readable) != 0 ||
        epoll_ctl(server->epoll, EPOLL_CTL_ADD, server->bell, &readable) != 0)
        return err_errno("cannot watch the server's sockets");
    return NULL;
}

static void release(struct http_server *server)
{
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    fd_cleanup(&server->epoll);
    fd_cleanup(&server->bell);
    buf_release(&server->topics);
    free(server);
}

static void start_threads(struct http_server *server)
{
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        struct worker_thread *worker = &server->workers[i];
        worker->server = server;
        worker->lane = i < QUICK_WORKERS ? HTTP_QUICK : i < QUICK_WORKERS + SLOW_WORKERS ? HTTP_SLOW : HTTP_SERIAL;
        worker->thread = thread_start(run_worker, worker);
    }
    server->loop = thread_start(run_loop, server);
}

struct err *http_server_start(const struct http_service *service, const char *host, int port, struct http_server **out)
{
    int listener = -1;
    TRY(open_listener(host, port, &listener));
    struct http_server *server = memory_new(sizeof *server);
    *server = (struct http_server){ .service = service, .epoll = -1, .bell = -1, .lock = PTHREAD_MUTEX_INITIALIZER };
    TAILQ_INIT(&server->all);
    for (struct lane *lane = server->lanes; lane < server->lanes + HTTP_LANE_COUNT; lane++) {
        TAILQ_INIT(&lane->requests);
        TAILQ_INIT(&lane->streams);
        pthread_cond_init(&lane->work, NULL);
    }
    TAILQ_INIT(&server->done);
    struct err *err = start_daemon(server, listener);
    if (err) {
        release(server);
        return err;
    }
    start_threads(server);
    *out = server;
    return NULL;
}

void http_server_free(struct http_server *server)
{
    pthread_mutex_lock(&server->lock);
    server->stopping = true;
    for (enum http_lane lane = 0; lane < HTTP_LANE_COUNT; lane++)
        pthread_cond_broadcast(&server->lanes[lane].work);
    pthread_mutex_unlock(&server->lock);
    eventfd_write(server->bell, 1);
    for (size_t i = 0; i < WORKER_COUNT; i++)
        pthread_join(server->workers[i].thread, NULL);
    pthread_join(server->loop, NULL);

    /* libmicrohttpd refuses to stop while any connection is suspended. */
    struct exchange *exchange;
    TAILQ_FOREACH (exchange, &server->all, in_all)
        exchange->broken = true;
    for (struct lane *lane = server->lanes; lane < server->lanes + HTTP_LANE_COUNT; lane++) {
        resume_all(&lane->requests);
        resume_all(&lane->streams);
    }
    resume_all(&server->done);
    wake_topic(server, "");
    release(server);
}
