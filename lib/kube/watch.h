/* Listing a collection, and watching it from there. A collection is a path with a query, if only an empty one:
 * "/api/v1/nodes?". */
#pragma once

#include "base/buf.h"
#include "kube/client.h"

enum {
    KUBE_PAGE_ITEMS = 100,
    KUBE_EVENT_BYTES_MAX = 16 << 20, /* etcd takes objects of 1.5 MiB */
};

#define AUTO_WATCH __attribute__((cleanup(kube_watch_release))) struct kube_watch

/* Set the first two, and leave the rest zeroed. */
struct kube_watch {
    void (*hear)(void *context, const json_t *object, bool deleted);
    void *context;
    struct buf version; /* up to which all has been heard */
    struct buf partial; /* of a line */
};

void kube_watch_release(struct kube_watch *watch);

/* Tells of every object that there is now, a page at a time, and then sets the version. */
MUST_USE struct err *kube_list(struct kube_client *client, const char *collection, struct kube_watch *watch);
/* Tells of the changes since the version, for about `seconds`. ERR_CONFLICT if that has expired: list again. */
MUST_USE struct err *kube_watch(struct kube_client *client, const char *collection, int seconds,
                                struct kube_watch *watch);
/* The kube_sink of that: takes the next bytes of a stream of events, cut anywhere. */
MUST_USE struct err *kube_watch_feed(void *watch, const void *bytes, size_t count);
