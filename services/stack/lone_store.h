/* `ffdl-server store`: the local store alone, for a pod or a compose service. It takes only the secret that it is
 * given, never the demo's public keys. */
#pragma once

#include "settings/settings.h"

enum { LONE_STORE_DEFAULT_PORT = 9000 };

/* Keeps its objects in a state folder, where `up` would. Returns when it is told to stop, or the store has died. */
MUST_USE struct err *lone_store_serve(const struct settings *settings, const char *state_folder, const char *host,
                                      int port);
