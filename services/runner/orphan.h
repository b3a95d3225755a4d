/* A runner waits a day for the API, and its pod would outlast an uninstall by its whole grace period. But that takes
 * the API's Service along, as no restart or upgrade does. */
#pragma once

#include "runner/cues.h"

/* Starts a thread that ends the process if it has been signalled, and then the API's name has had no address for some
 * time. Borrows `stop` for good. */
void orphan_watch(const char *api_url, const struct stop *stop);
