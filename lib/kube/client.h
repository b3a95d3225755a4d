/* Calls to a Kubernetes API server. A client is for one thread at a time. */
#pragma once

#include <stdatomic.h>

#include "kube/config.h"
#include "kube/object.h"

struct kube_client;

/* Connects to nothing yet, and borrows both. A call ends within a second of `cancel`, if given, turning true. */
MUST_USE struct err *kube_client_open(const struct kube_config *config, const atomic_bool *cancel,
                                      struct kube_client **out);
void kube_client_free(struct kube_client *client);
DEFINE_AUTO(kube_client)

/* `path` begins with a slash, and may have a query. `body` and `reply` may be NULL. A call that is throttled, or meets
 * a fault of the server's or the network's, is made again for a few seconds, so it must be safe to repeat. An error
 * has the server's own words.
 * ERR_UNAVAILABLE   that did not help; the server may have acted.
 * ERR_UNAUTHORIZED  there are no credentials that it takes.
 * ERR_FORBIDDEN     by RBAC, a quota, or admission.
 * ERR_CONFLICT      the object exists already, or the version that was asked for has expired.
 * ERR_NOT_FOUND, ERR_INVALID, ERR_CANCELLED */
MUST_USE struct err *kube_call(struct kube_client *client, const char *method, const char *path, const json_t *body,
                               json_t **reply);

typedef struct err *kube_sink(void *context, const void *bytes, size_t count);
/* One try at a GET that lasts up to `seconds`, and whose reply goes to `sink` as it comes. */
MUST_USE struct err *kube_stream(struct kube_client *client, const char *path, int seconds, kube_sink *sink,
                                 void *context);
/* Waits before the next try, when this many have failed in a row: longer each time, and as long as the server asked. */
void kube_back_off(struct kube_client *client, int failures);

/* The error for an HTTP status and its Status object, which may be NULL. */
MUST_USE __attribute__((returns_nonnull)) struct err *kube_refusal(int64_t code, const json_t *status);
