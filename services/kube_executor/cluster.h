/* What is known of the cluster: three mirrors, and a thread that checks our access now and then. */
#pragma once

#include "kube/mirror.h"
#include "kube_executor/nodes.h"

struct warden;

struct cluster {
    struct arena *arena;
    struct kube_config config;
    struct site site;
    int bell;                    /* readable when any of this has changed */
    struct kube_mirror *nodes;   /* of node_digests */
    struct kube_mirror *lodgers; /* of lodger_digests */
    struct kube_mirror *pods;    /* of pod_digests, kept for a while after they have gone */
    struct warden *warden;
};

/* Fails only if the settings or the kubeconfig are wrong. Waits some seconds at most, until the cluster has been read
 * or there is trouble. Borrows `settings`. */
MUST_USE struct err *cluster_open(const struct settings *settings, const char *api_url, struct cluster **out);
void cluster_free(struct cluster *cluster);
DEFINE_AUTO(cluster)

/* The rest are for any thread. */
/* Why no learner should be started; or NULL. */
const char *cluster_trouble(struct cluster *cluster, struct arena *arena);
/* Whether the mirrors may be out of date. */
bool cluster_is_stale(struct cluster *cluster);
/* Leaves our own pods out. */
struct census cluster_census(struct cluster *cluster, struct arena *arena);
