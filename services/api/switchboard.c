#include "api/switchboard.h"

#include <sodium.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 4093 }; /* two ids or owners that share one are merely counted together */

struct switchboard {
    struct http_pool *pool;
    _Atomic int64_t bytes, owner_bytes[SLOTS], deployment_bytes[SLOTS];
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

static size_t slot_of(const char *owner)
{
    static const unsigned char key[crypto_shorthash_KEYBYTES] = { 0 };
    uint64_t hash;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)owner, strlen(owner), key);
    return hash % SLOTS;
}

bool switchboard_take(struct switchboard *switchboard, const char *owner, int64_t deployment, int64_t bytes)
{
    const int64_t own = atomic_fetch_add(&switchboard->deployment_bytes[deployment % SLOTS], bytes) + bytes;
    const int64_t owners = atomic_fetch_add(&switchboard->owner_bytes[slot_of(owner)], bytes) + bytes;
    const int64_t all = atomic_fetch_add(&switchboard->bytes, bytes) + bytes;
    if (own <= SWITCHBOARD_DEPLOYMENT_BYTES && owners <= SWITCHBOARD_OWNER_BYTES && all <= SWITCHBOARD_BYTES)
        return true;
    switchboard_give_back(switchboard, owner, deployment, bytes);
    return false;
}

void switchboard_give_back(struct switchboard *switchboard, const char *owner, int64_t deployment, int64_t bytes)
{
    switchboard->deployment_bytes[deployment % SLOTS] -= bytes;
    switchboard->owner_bytes[slot_of(owner)] -= bytes;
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
