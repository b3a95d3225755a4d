/* A cluster's nodes and its other workloads, as the policy sees them. Pure. */
#pragma once

#include "job/booking.h"
#include "kube/records.h"
#include "kube_executor/site.h"

enum { NODE_NAME_SIZE = 254 };

struct node_digest {
    struct resources size;
    int64_t pods, card_bytes;
    bool ready;
    bool foreign; /* it is not for jobs at all */
    char card_name[64];
    char closed[192]; /* why no learner may go there, after "it"; or empty */
};

/* What a pod that is not ours has of its node. */
struct lodger_digest {
    struct resources requests;
    bool permanent; /* a DaemonSet's or the kubelet's own, so that room is never free */
    char node[];
};

/* The kube_digesters for those two, whose context is the site. */
void nodes_digest_node(const void *site, const json_t *node, struct buf *digest);
void nodes_digest_lodger(const void *context, const json_t *pod, struct buf *digest);

/* `{ .arena = arena }` is an empty one. */
struct census {
    struct arena *arena;
    struct node *nodes; /* that are for jobs, in the order of their names */
    int64_t *pod_slots; /* that each has left */
    size_t count;
    size_t n_foreign;
    const char *why_foreign; /* of the first of the others */
};

/* The kube_visitors that fill a census: first the nodes, and then their lodgers. */
void nodes_count_node(void *context, const struct kube_record *record);
void nodes_count_lodger(void *census, const struct kube_record *record);
/* For a pod of ours, whose resources the policy counts. */
void nodes_count_pod(struct census *census, const char *name);
/* NULL if it is not among them. */
struct node *nodes_find(const struct census *census, const char *name);
