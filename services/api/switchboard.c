#include "api/switchboard.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { SLOTS = 4093 }; /* two ids that share one are merely counted together */

struct switchboard {
    struct http_pool *pool;
    _Atomic int64_t bytes, deployment_bytes[SLOTS];
    atomic_int requests[SLOTS]; /* by attempt */
    atomic_size_t turn;
};

struct switchboard *switchboard_new(void)
{
    struct switchboard *switchboard = memory_new(sizeof *switchboard);
    switchboard->pool = http_pool_new();
    return switchboard;
}

void switchboard_free(struct switchboard *switchboard)
{
    http_pool_free(switchboard->pool);
    free(switchboard);
}

struct http_pool *switchboard_pool(const struct switchboard *switchboard)
{
    return switchboard->pool;
}

bool switchboard_take(struct switchboard *switchboard, int64_t deployment, int64_t bytes)
{
    const int64_t own = atomic_fetch_add(&switchboard->deployment_bytes[deployment % SLOTS], bytes) + bytes;
    const int64_t all = atomic_fetch_add(&switchboard->bytes, bytes) + bytes;
    if (own <= SWITCHBOARD_DEPLOYMENT_BYTES && all <= SWITCHBOARD_BYTES)
        return true;
    switchboard_give_back(switchboard, deployment, bytes);
    return false;
}

void switchboard_give_back(struct switchboard *switchboard, int64_t deployment, int64_t bytes)
{
    switchboard->deployment_bytes[deployment % SLOTS] -= bytes;
    switchboard->bytes -= bytes;
}

const struct endpoint *switchboard_choose(struct switchboard *switchboard, const struct endpoint *endpoints,
                                          size_t count)
{
    const size_t first = atomic_fetch_add(&switchboard->turn, 1);
    const struct endpoint *best = &endpoints[first % count];
    for (size_t i = 1; i < count; i++) {
        const struct endpoint *other = &endpoints[(first + i) % count];
        if (switchboard->requests[other->attempt % SLOTS] < switchboard->requests[best->attempt % SLOTS])
            best = other;
    }
    switchboard->requests[best->attempt % SLOTS]++;
    return best;
}

void switchboard_let_go(struct switchboard *switchboard, int64_t attempt)
{
    switchboard->requests[attempt % SLOTS]--;
}
