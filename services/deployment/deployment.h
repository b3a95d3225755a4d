/* A model that is served under a name: what it was told to serve, and the replicas that do so. All of this is pure. */
#pragma once

#include "job/job.h"
#include "job/servable.h"

enum {
    DEPLOYMENT_NAME_MAX = 40,
    DEPLOYMENT_REPLICAS_MAX = 64,
    DEPLOYMENTS_MAX = 100, /* of one user */
};

/* One model, with the size of each replica that serves it. */
struct revision {
    int64_t id; /* a later one's is higher */
    const char *job_id;
    struct servable model;
    struct resources size;
    int64_t ready_ms;    /* when one of its replicas last became ready; 0 if none ever has */
    const char *failure; /* why it was given up, or NULL */
};

enum replica_state {
    REPLICA_WAITING,
    REPLICA_STARTING,
    REPLICA_READY,
    REPLICA_STOPPING,
    REPLICA_STOPPED,
    REPLICA_FAILED,
    REPLICA_STATE_COUNT,
};
extern const char *const replica_state_names[REPLICA_STATE_COUNT];

/* A job that runs the model server until it is halted. */
struct replica {
    const char *id; /* the job's */
    const struct revision *revision;
    enum replica_state state;
    const char *reason, *node; /* or NULL */
    int attempts;
    int setbacks;             /* how many replicas in a row had failed before it was added */
    int64_t ran_ms, ended_ms; /* the second is 0 until it has stopped or failed */
};

struct deployment {
    int64_t id;
    const char *owner, *name;
    int wanted;
    bool owner_disabled;
    int64_t created_ms;
    struct revision *revisions; /* oldest first; at least one has no `failure` */
    struct replica *replicas;   /* oldest first */
    size_t n_revisions, n_replicas;
};

/* ERR_INVALID unless it is a short DNS label. */
MUST_USE struct err *deployment_check_name(const char *name);
/* The slug in a job's id. */
const char *deployment_default_name(struct arena *arena, const char *job_id);
struct resources deployment_default_size(const struct servable *model);

/* The newest that has not been given up. */
const struct revision *deployment_target(const struct deployment *deployment);
/* The revision's replica that failed last, or NULL. */
const struct replica *deployment_last_failure(const struct deployment *deployment, const struct revision *revision);
/* Of any revision, if that is NULL. */
int deployment_count(const struct deployment *deployment, const struct revision *revision, enum replica_state state);

/* The job of a new replica. It names no store: its runner is told where the model is when it starts. */
struct job deployment_new_replica(struct arena *arena, const struct deployment *deployment,
                                  const struct revision *revision);
