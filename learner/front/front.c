#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "front/connection.h"

enum {
    EVENTS_MAX = 256,
    FILES_SPARE = 32,
    STOP_QUIET_MS = 20, /* in which a request that was sent just before the stop will have come */
};

static int64_t connections_that_fit(int64_t wanted)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return wanted;
    files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, (rlim_t)wanted + FILES_SPARE));
    setrlimit(RLIMIT_NOFILE, &files);
    return MAX((int64_t)MIN(files.rlim_cur, (rlim_t)wanted + FILES_SPARE) - FILES_SPARE, 1);
}

struct err *front_new(const struct front_limits *limits, struct front **out)
{
    AUTO(front) front = memory_new(sizeof *front);
    front->limits = *limits;
    front->limits.connections = connections_that_fit(limits->connections);
    front->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (front->epoll < 0)
        return err_errno("cannot make an epoll instance");
    *out = TAKE(front);
    return NULL;
}

static void settle(struct front *front)
{
    while (front->touched) {
        struct connection *connection = front->touched;
        front->touched = connection->next_touched;
        connection_settle(connection);
    }
}

static void each_connection(struct front *front, void (*act)(struct connection *))
{
    struct connection *connection;
    LIST_FOREACH (connection, &front->connections, link)
        act(connection);
    settle(front);
}

void front_free(struct front *front)
{
    front_close_ports(front);
    each_connection(front, connection_kill);
    fd_cleanup(&front->epoll);
    free(front);
}

const struct front_figures *front_figures(const struct front *front)
{
    return &front->figures;
}

struct err *front_watch(struct front *front, struct watched *watched)
{
    struct epoll_event event = { EPOLLIN, { .ptr = watched } };
    return epoll_ctl(front->epoll, EPOLL_CTL_ADD, watched->fd, &event) == 0 ? NULL : err_errno("cannot watch a socket");
}

/* Gives how many things were ready, or -1. */
static int hear(struct front *front, int patience_ms)
{
    struct epoll_event events[EVENTS_MAX];
    int count = epoll_wait(front->epoll, events, EVENTS_MAX, patience_ms);
    front->now = clock_seconds();
    for (int i = 0; i < count; i++) {
        struct watched *watched = events[i].data.ptr;
        watched->ready(front, watched, events[i].events);
    }
    return count;
}

static void on_stop(struct front *front, struct watched *stop, uint32_t events)
{
    (void)events;
    epoll_ctl(front->epoll, EPOLL_CTL_DEL, stop->fd, NULL);
    front->figures.stopping = true;
    front_close_ports(front);
    struct connection *connection;
    LIST_FOREACH (connection, &front->connections, link)
        connection_touch(connection);
}

static bool is_at_rest(const struct front *front)
{
    const struct connection *connection;
    LIST_FOREACH (connection, &front->connections, link)
        if (!TAILQ_EMPTY(&connection->exchanges) || connection->out.length > 0)
            return false;
    return true;
}

static struct err *take_turns(struct front *front)
{
    const struct front_service *service = front->service;
    const int sweep_ms = (int)MIN(1000, front->limits.timeout_seconds * 250);
    double swept = clock_seconds(), running = swept;
    for (bool busy = false;;) {
        int heard = hear(front, busy ? 0 : front->figures.stopping ? STOP_QUIET_MS : sweep_ms);
        if (heard < 0 && errno != EINTR)
            return err_errno("cannot wait for requests");
        settle(front);
        service->work(service->context);
        settle(front);
        busy = service->has_work(service->context);
        if (!front->figures.stopping)
            running = front->now;
        else if ((heard == 0 && is_at_rest(front)) || front->now - running > FRONT_STOP_SECONDS)
            return NULL;
        if (1000 * (front->now - swept) >= sweep_ms) {
            swept = front->now;
            each_connection(front, connection_expire);
        }
    }
}

struct err *front_run(struct front *front, const struct front_service *service, int stop_fd)
{
    struct watched stop = { stop_fd, on_stop };
    TRY(front_watch(front, &stop));
    front->service = service;
    struct err *err = take_turns(front);
    each_connection(front, connection_kill);
    return err;
}
