/* The objects that make a learner, as the API server is to be given them. Pure.
 *
 * The pod is made first, and owns the rest, which are its attempt's if it is learner 1's. So whoever deletes the pod,
 * and whenever we crash, the cluster's garbage collector leaves nothing behind. */
#pragma once

#include "executor/executor.h"
#include "kube_executor/site.h"

/* Of the pod, and of its Secret. */
const char *objects_pod_name(struct arena *arena, const struct booking *booking);
/* Of the claim and the NetworkPolicy. */
const char *objects_attempt_name(struct arena *arena, const struct booking *booking);
bool objects_share_claim(const struct site *site, const struct booking *booking);

/* pod.c. `owner_uid` is that of the settings' `owner`, if there is one. ERR_INVALID if a volume is no longer offered.
 */
MUST_USE struct err *objects_pod(const struct site *site, const struct launch *launch, const char *owner_uid,
                                 json_t **pod);

/* The runner's token, and the framework's variables. */
json_t *objects_secret(const struct site *site, const struct launch *launch, const char *pod_uid);
/* Each of these is NULL unless this learner is to bring one. */
json_t *objects_service(const struct site *site, const struct launch *launch, const char *pod_uid);
json_t *objects_claim(const struct site *site, const struct launch *launch, const char *pod_uid);
json_t *objects_network_policy(const struct site *site, const struct launch *launch, const char *pod_uid);

/* What the above share. */
#define SECRET_TOKEN "token"
#define SECRET_VARIABLE "env-%zu" /* with its place in the framework's */

struct owner {
    const char *kind, *name, *uid; /* no `uid` for none */
};

json_t *objects_metadata(const struct site *site, const struct launch *launch, const char *name, struct owner owner);
json_t *objects_pairs(struct kube_pairs pairs);
