#include <arpa/inet.h>
#include <assert.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "front/connection.h"

enum { ACCEPTS_A_TURN = 64 };

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
};

/* Of those that the service is not working for. May be NULL. */
static struct connection *longest_idle(const struct front *front)
{
    struct connection *connection, *oldest = NULL;
    LIST_FOREACH (connection, &front->connections, link)
        if (connection->phase != CONNECTION_DEAD && (!oldest || connection->active <= oldest->active) &&
            !connection_is_served(connection))
            oldest = connection;
    return oldest;
}

static void accept_some(struct front *front, const struct watched *port, int most)
{
    for (int i = 0; i < most; i++) {
        AUTO_FD fd = accept4(port->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0)
            return;
        struct connection *idle = front->figures.connections >= front->limits.connections ? longest_idle(front) : NULL;
        if (idle)
            connection_kill(idle);
        if (front->figures.connections < front->limits.connections)
            connection_new(front, fd_take(&fd));
    }
}

static void on_ready(struct front *front, struct watched *port, uint32_t events)
{
    (void)events;
    accept_some(front, port, ACCEPTS_A_TURN);
}

void front_close_ports(struct front *front)
{
    AUTO_FREE char *path = TAKE(front->socket_path);
    if (path)
        unlink(path);
    for (size_t i = 0; i < front->n_ports; i++) {
        accept_some(front, &front->ports[i], SOMAXCONN);
        fd_cleanup(&front->ports[i].fd);
    }
}

/* Accepted sockets inherit these. One of IPv6 for all addresses hears IPv4 too. */
static void set_options(int fd, int family)
{
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    if (family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
}

/* Gives false and leaves errno if it fails. `address` receives the port that was picked. */
static bool open_port(union address *address, socklen_t length, int *out)
{
    AUTO_FD fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && address->any.sa_family != AF_UNIX)
        set_options(fd, address->any.sa_family);
    if (fd < 0 || bind(fd, &address->any, length) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, &address->any, &length) != 0)
        return false;
    *out = fd_take(&fd);
    return true;
}

static struct err *add_port(struct front *front, int fd)
{
    assert(front->n_ports < FRONT_PORTS_MAX);
    front->ports[front->n_ports] = (struct watched){ fd, on_ready };
    return front_watch(front, &front->ports[front->n_ports++]);
}

struct err *front_listen(struct front *front, const char *host, int *port)
{
    union address v6 = { .v6 = { .sin6_family = AF_INET6, .sin6_port = htons(*port) } };
    union address v4 = { .v4 = { .sin_family = AF_INET, .sin_port = htons(*port) } };
    bool is_v6 = !host || inet_pton(AF_INET6, host, &v6.v6.sin6_addr) == 1;
    if (!is_v6 && inet_pton(AF_INET, host, &v4.v4.sin_addr) != 1)
        return err_new(ERR_INVALID, "'%s' is not an address; give --host one such as 127.0.0.1, 0.0.0.0 or ::", host);
    int fd;
    bool opened = is_v6 && open_port(&v6, sizeof v6.v6, &fd);
    if (!opened && (!is_v6 || (!host && errno == EAFNOSUPPORT))) {
        is_v6 = false;
        opened = open_port(&v4, sizeof v4.v4, &fd);
    }
    if (!opened && errno == EADDRINUSE)
        return err_new(ERR_CONFLICT, "port %d is in use; choose others with --port and --grpc_port", *port);
    if (!opened)
        return err_errno("cannot listen on port %d of %s", *port, host ? host : "every address");
    *port = ntohs(is_v6 ? v6.v6.sin6_port : v4.v4.sin_port);
    return add_port(front, fd);
}

static bool is_forsaken(const union address *address)
{
    struct stat status;
    AUTO_FD fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return lstat(address->local.sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
           connect(fd, &address->any, sizeof address->local) != 0 && errno == ECONNREFUSED;
}

struct err *front_listen_locally(struct front *front, const char *path)
{
    union address address = { .local = { .sun_family = AF_UNIX } };
    if (strlen(path) >= sizeof address.local.sun_path)
        return err_new(ERR_INVALID, "a socket's path may have %zu bytes; choose a shorter one",
                       sizeof address.local.sun_path - 1);
    memcpy(address.local.sun_path, path, strlen(path) + 1);
    if (is_forsaken(&address))
        unlink(path);
    int fd;
    if (!open_port(&address, sizeof address.local, &fd))
        return err_errno("cannot listen at %s", path);
    front->socket_path = memory_strdup(path);
    return add_port(front, fd);
}
