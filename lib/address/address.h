/* Where an address that a user gave may lead. The server and its runners connect on users' behalf, so they must not
 * be usable as a way to this machine's own services, or to a cloud's metadata service. All of this is pure, and takes
 * addresses as numbers in text: lib/http_client applies it to each one that a name leads to. */
#pragma once

#include "base/err.h"

/* Link-local, metadata, loopback and unspecified addresses are refused, unless they are in one of `allowed`. */
struct address_guard {
    const char *const *allowed; /* ranges such as "127.0.0.0/8" and "::1", up to a NULL; or NULL */
};

/* ERR_INVALID, saying what the operator can allow, if the guard refuses the address. An IPv6 address that a gateway
 * would translate to a refused IPv4 one is refused too. */
MUST_USE struct err *address_check(const struct address_guard *guard, const char *address);
/* ERR_INVALID unless `range` is an address, with perhaps a slash and the number of bits that count. */
MUST_USE struct err *address_check_range(const char *range);
/* False if either is malformed. 10.0.0.1 and ::ffff:10.0.0.1 are the same address. */
bool address_in_range(const char *address, const char *range);
