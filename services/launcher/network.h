/* A job's way out. The learner's network namespace is joined by a veth pair to a second one, the job's router, whose
 * only other link is slirp4netns:
 *
 *     learner: eth0 ── router: learner, tap0 ── slirp4netns ── this machine's sockets
 *
 * What a job may not reach is a list of routes in the router. There, no socket option of the job's can get round
 * them, and no broadcast or multicast gets through at all. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

#define NETWORK_PREFIX "10.213."
#define NETWORK_DNS NETWORK_PREFIX "0.3"

struct network;

/* Of learner `number`, from 1. */
const char *network_address(struct arena *arena, int number);

/* Needs to be root, if only in a user namespace. */
MUST_USE struct err *network_open(const char *address, struct network **out);
void network_free(struct network *network);
DEFINE_AUTO(network)

/* The path of the learner's namespace. */
const char *network_namespace(const struct network *network);
/* Keeps the job from the addresses that this machine gains, until `end` is readable. */
void network_guard(struct network *network, int end);
