/* Whether the cluster lets us do all that the executor will ask of it. */
#pragma once

#include "kube/client.h"
#include "kube_executor/site.h"

#define PODS "pods"
#define SECRETS "secrets"
#define SERVICES "services"
#define CLAIMS "persistentvolumeclaims"
#define NETWORK_POLICIES "networkpolicies"

/* The path of one of the above, or of another of the core API's, in our namespace. */
const char *site_path(struct arena *arena, const struct site *site, const char *resource);

/* ERR_FORBIDDEN names every permission that is missing. Gives the uid of the settings' `owner`, or NULL for none. */
MUST_USE struct err *permissions_check(struct kube_client *client, const struct site *site, struct arena *arena,
                                       const char **owner_uid);
