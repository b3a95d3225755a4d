/* The one way in to a replica's model server: a TCP port that speaks HTTP's CONNECT, and joins whoever gives the key to
 * a Unix socket. It reads nothing of what passes after that. One thread carries every connection. */
#pragma once

#include "base/err.h"

enum { TUNNEL_CONNECTIONS_MAX = 400 }; /* one more displaces the oldest that has not given the key, or is closed */

struct tunnel;

/* Listens on a free port of `host`, which is an address in numbers. Borrows the other two texts. */
MUST_USE struct err *tunnel_open(const char *host, const char *key, const char *socket_path, struct tunnel **out);
/* HOST:PORT */
const char *tunnel_address(const struct tunnel *tunnel);
/* Closes the port, and takes a few seconds at most to pass on what the server has said. */
void tunnel_free(struct tunnel *tunnel);
DEFINE_AUTO(tunnel)
