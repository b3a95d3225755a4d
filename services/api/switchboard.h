/* What one API server knows of the predictions that it has under way. None of it need outlive them. For any thread. */
#pragma once

#include "db/replicas.h"
#include "http_client/pool.h"

#define SWITCHBOARD_DEPLOYMENT_BYTES (128 * MIB) /* of one deployment's requests and replies together */
#define SWITCHBOARD_OWNER_BYTES (256 * MIB)      /* of all that one user has */
#define SWITCHBOARD_BYTES GIB                    /* and of everyone's */

struct switchboard;

struct switchboard *switchboard_new(void);
void switchboard_free(struct switchboard *switchboard);
DEFINE_AUTO(switchboard)
struct http_pool *switchboard_pool(const struct switchboard *switchboard);

/* False, having taken nothing, if that would pass a limit. */
MUST_USE bool switchboard_take(struct switchboard *switchboard, const char *owner, int64_t deployment, int64_t bytes);
void switchboard_give_back(struct switchboard *switchboard, const char *owner, int64_t deployment, int64_t bytes);

/* The one of `count` replicas, at least 1, that has the fewest of our requests; equals take turns. It has one more
 * until it is let go. */
const struct endpoint *switchboard_choose(struct switchboard *switchboard, const struct endpoint *endpoints,
                                          size_t count);
void switchboard_let_go(struct switchboard *switchboard, int64_t attempt);
