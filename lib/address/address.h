/* Where an address that a user gave may lead. The server and its runners connect on users' behalf, so they must not
 * be usable as a way to this machine's own services, or to a cloud's metadata service. */
#pragma once

#include "base/err.h"

/* Link-local, metadata and loopback addresses are refused, unless they are in one of `allowed`. */
struct address_guard {
    const char *const *allowed; /* ranges such as "127.0.0.0/8" and "::1", up to a NULL */
};
