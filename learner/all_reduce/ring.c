/* Both ends of a connection know how many bytes come next, so nothing frames them. */
#include "all_reduce/ring.h"

#include <assert.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "all_reduce/door.h"
#include "all_reduce/lender.h"

enum { POSTED_MAX = 4, LOOK_MS = 1000 };
#define BROADCAST_PIECE_BYTES MIB

struct transfer {
    char *bytes;
    size_t left;
};

struct lane {
    int fd, peer;
    struct transfer transfers[POSTED_MAX];
    uint64_t posted, done, awaited; /* ever */
};

struct ring {
    struct team *team;
    int door;
    struct lender lender;
    struct lane lanes[RING_WAYS];
};

struct err *ring_open(struct team *team, struct ring **out)
{
    AUTO(ring) ring = memory_new(sizeof *ring);
    *ring = (struct ring){ team, .door = -1, .lender = lender_open() };
    ring->lanes[RING_SEND] = (struct lane){ .fd = -1, .peer = (team->self + team->workers - 1) % team->workers };
    ring->lanes[RING_RECEIVE] = (struct lane){ .fd = -1, .peer = (team->self + 1) % team->workers };
    TRY(team->self == TEAM_CHIEF ? NULL : door_listen(team->cluster->self, &ring->door));
    *out = TAKE(ring);
    return NULL;
}

/* Of two neighbours the lower rank knocks, since the chief's own port is the team's. A knock names the way that the
 * connection has for the one who admits it. */
struct err *ring_connect(struct ring *ring)
{
    int *expected[RING_WAYS] = { 0 };
    for (int way = 0; way < RING_WAYS; way++)
        if (ring->lanes[way].peer < ring->team->self)
            expected[way] = &ring->lanes[way].fd;
    TRY(door_admit(ring->team, ring->door, expected, RING_WAYS));
    fd_cleanup(&ring->door);
    for (int way = RING_WAYS - 1; way >= 0; way--)
        if (!expected[way])
            TRY(door_knock(ring->team, ring->lanes[way].peer, way == RING_SEND ? RING_RECEIVE : RING_SEND,
                           &ring->lanes[way].fd));
    return NULL;
}

void ring_free(struct ring *ring)
{
    lender_close(&ring->lender);
    fd_cleanup(&ring->door);
    for (int way = 0; way < RING_WAYS; way++)
        fd_cleanup(&ring->lanes[way].fd);
    free(ring);
}

void ring_post(struct ring *ring, enum ring_way way, void *bytes, size_t count)
{
    struct lane *lane = &ring->lanes[way];
    assert(count > 0 && lane->posted - lane->done < POSTED_MAX);
    lane->transfers[lane->posted++ % POSTED_MAX] = (struct transfer){ bytes, count };
}

_Noreturn static void abandon(struct ring *ring, const struct lane *lane, int cause)
{
    errno = cause;
    team_abandon(ring->team, err_new(ERR_UNAVAILABLE, "lost %s, with which gradients are exchanged: %m",
                                     ring->team->members[lane->peer].name));
}

/* Keep-alive tests only a connection that is idle, and TCP tries for a quarter of an hour to send what waits. Its own
 * limit, TCP_USER_TIMEOUT, would also end the wait for a peer that is merely too busy to read. */
static bool is_cut(const struct ring *ring, const struct lane *lane)
{
    struct tcp_info info;
    return getsockopt(lane->fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){ sizeof info }) == 0 &&
           info.tcpi_retransmits + info.tcpi_probes > 1 &&
           info.tcpi_last_ack_recv > 1000 * ring->team->cluster->silence_seconds;
}

/* For those events on each lane, of which 0 is none. */
static void wait_for(struct ring *ring, short of_out, short of_in)
{
    const struct lane *out = &ring->lanes[RING_SEND], *in = &ring->lanes[RING_RECEIVE];
    struct pollfd ready[] = { { of_out ? out->fd : -1, of_out, 0 }, { of_in ? in->fd : -1, of_in, 0 } };
    while (poll(ready, COUNT(ready), LOOK_MS) == 0)
        for (int way = 0; way < RING_WAYS; way++)
            if (is_cut(ring, &ring->lanes[way]))
                abandon(ring, &ring->lanes[way], ETIMEDOUT);
}

/* Of a call that sends or receives: whether it moved anything. */
static bool has_moved(struct ring *ring, const struct lane *lane, ssize_t result)
{
    if (result > 0 || (result < 0 && (errno == EAGAIN || errno == EINTR)))
        return result > 0;
    abandon(ring, lane, result == 0 ? ECONNRESET : errno);
}

/* Moves what can be moved without waiting. */
static void advance(struct ring *ring, enum ring_way way)
{
    struct lane *lane = &ring->lanes[way];
    for (; lane->done < lane->posted; lane->done++) {
        struct transfer *next = &lane->transfers[lane->done % POSTED_MAX];
        ssize_t moved = way == RING_SEND ? lender_send(&ring->lender, lane->fd, next->bytes, next->left)
                                         : recv(lane->fd, next->bytes, next->left, 0);
        if (!has_moved(ring, lane, moved))
            return;
        next->bytes += moved;
        next->left -= moved;
        if (next->left > 0)
            return;
    }
}

/* Both ways move while either is awaited, or every rank might wait to send. */
void ring_await(struct ring *ring, enum ring_way way)
{
    struct lane *const out = &ring->lanes[RING_SEND], *const in = &ring->lanes[RING_RECEIVE], *lane = &ring->lanes[way];
    for (;;) {
        advance(ring, RING_SEND);
        if (lane->done == lane->awaited)
            advance(ring, RING_RECEIVE);
        if (lane->done > lane->awaited)
            break;
        wait_for(ring, out->done < out->posted ? POLLOUT : 0, in->done < in->posted ? POLLIN : 0);
    }
    lane->awaited++;
}

/* A byte goes against the stream. */
void ring_settle(struct ring *ring)
{
    const struct lane *out = &ring->lanes[RING_SEND], *in = &ring->lanes[RING_RECEIVE];
    char receipt = 0;
    while (!has_moved(ring, in, send(in->fd, &receipt, 1, 0)))
        wait_for(ring, 0, POLLOUT);
    while (!has_moved(ring, out, recv(out->fd, &receipt, 1, 0)))
        wait_for(ring, POLLIN, 0);
}

static void transfer(struct ring *ring, enum ring_way way, void *bytes, size_t count)
{
    ring_post(ring, way, bytes, count);
    ring_await(ring, way);
}

void ring_broadcast(struct ring *ring, void *bytes, size_t count)
{
    for (size_t done = 0; done < count; done += BROADCAST_PIECE_BYTES) {
        size_t piece = MIN(count - done, (size_t)BROADCAST_PIECE_BYTES);
        if (ring->team->self != TEAM_CHIEF)
            transfer(ring, RING_RECEIVE, (char *)bytes + done, piece);
        if (ring->lanes[RING_SEND].peer != TEAM_CHIEF)
            transfer(ring, RING_SEND, (char *)bytes + done, piece);
    }
    ring_settle(ring);
}
