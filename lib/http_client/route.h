/* The way that a call takes: directly or through a proxy, for how long, and past its guard. Only lib/http_client and
 * its tests see this. */
#pragma once

#include <curl/curl.h>
#include <netinet/in.h>

#include "http_client/http_client.h"

struct route {
    const struct address_guard *guard;
    bool looking;                    /* addresses are judged, but none is connected to */
    char admitted[INET6_ADDRSTRLEN]; /* the first address that the guard let pass, or "" */
    struct err *refusal;             /* of the first that it did not */
    struct curl_slist *pin;
};

#define AUTO_ROUTE __attribute__((cleanup(route_release))) struct route
void route_release(struct route *route);

/* Sets up `curl` for the call. `route` starts zeroed, and must outlast the transfer. */
MUST_USE struct err *route_set(struct route *route, CURL *curl, const struct http_call *call);
/* After a transfer that failed: the guard's refusal if that was why, or else NULL. */
MUST_USE struct err *route_refusal(struct route *route);
/* The proxy that the environment names for this scheme and host, or NULL. */
const char *route_proxy(const char *scheme, const char *host);
