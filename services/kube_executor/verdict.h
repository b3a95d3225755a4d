/* What the state of a pod, or a refusal to make it, means for its learner. Pure. */
#pragma once

#include "executor/executor.h"
#include "kube_executor/nodes.h"

/* The most telling thing about a pod. */
enum plight {
    PLIGHT_NONE,
    PLIGHT_UNSCHEDULED,   /* the cluster's scheduler has said nothing, or waits for a claim */
    PLIGHT_CROWDED_OUT,   /* it has found the room taken */
    PLIGHT_UNSCHEDULABLE, /* or has something else against the node */
    PLIGHT_UNCLAIMED,     /* its kubelet has said nothing */
    PLIGHT_REJECTED,      /* by that */
    PLIGHT_MISCONFIGURED, /* something that it refers to is not there */
    PLIGHT_STARTING,
    PLIGHT_NO_RUNNER,
    PLIGHT_NO_IMAGE,
    PLIGHT_NO_START,
    PLIGHT_LEARNER_FAILED,
    PLIGHT_OUT_OF_MEMORY,
    PLIGHT_RUNNER_ENDED,
    PLIGHT_RUNNER_OUT_OF_MEMORY,
    PLIGHT_EVICTED,
    PLIGHT_OVER_DISK,
    PLIGHT_COUNT,
};

struct pod_digest {
    struct learner_id learner;
    enum plight plight;
    bool runner_began;
    bool holds_cards; /* its learner has some, and is running */
    char uid[40], node[NODE_NAME_SIZE], image_id[320];
    char member[32];    /* as in ANNOTATION_MEMBER */
    char departure[96]; /* what is deleting it, as in "was evicted"; or empty */
    char story[640];    /* of its plight, for the job's owner */
};

/* The kube_digester for our pods. */
void verdict_digest(const void *unused, const json_t *pod, struct buf *digest);

struct circumstances {
    bool gone;           /* the pod has been deleted */
    double seconds;      /* since its digest last changed */
    bool node_gone;      /* its node has been */
    double node_seconds; /* for which that has not been ready; 0 if it is */
};

struct verdict {
    struct instance instance;
    bool blames_node; /* for the withdrawal, so that the next attempt had better be elsewhere */
    double seconds;   /* after which time alone will change it; or INFINITY */
};

struct verdict verdict_on_pod(struct arena *arena, const struct kube_settings *kube, const struct pod_digest *pod,
                              struct circumstances now);

/* Takes over the error of a call that makes one of a learner's objects, which may be NULL. Gives ERR_BUSY if the job
 * had better wait, and ERR_INVALID if it would always be refused. */
MUST_USE struct err *verdict_on_refusal(struct err *refusal, const char *kind);
