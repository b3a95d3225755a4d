/* Deployments' replicas: adding them, telling them what to serve, and finding them. */
#pragma once

#include "db/db.h"
#include "deployment/rollout.h"
#include "job/booking.h"

/* Does nothing if the deployment has gone since it was read. ERR_NOT_FOUND if the step's replica has. */
MUST_USE struct err *db_rollout_step(struct db *db, const struct deployment *deployment, const struct step *step);

/* What a replica is to serve. ERR_CONFLICT if its deployment has gone. */
MUST_USE struct err *db_replica_model(struct db *db, struct arena *arena, const char *replica_id, const char **job_id,
                                      struct servable *model);
/* Notes that the attempt's model server is ready, behind HOST:PORT. */
MUST_USE struct err *db_replica_ready(struct db *db, int64_t attempt, const char *address);

struct endpoint {
    int64_t attempt;
    const char *replica_id, *address;
    int attempt_number;
};

struct endpoints {
    int64_t deployment;
    struct endpoint *items; /* of its ready replicas */
    size_t count;
};

/* ERR_NOT_FOUND if the owner has no such deployment. */
MUST_USE struct err *db_endpoints(struct db *db, struct arena *arena, const char *owner, const char *name,
                                  struct endpoints *endpoints);

/* What replicas have booked: on each of the `count` nodes, and all that is `owner`'s. */
MUST_USE struct err *db_replicas_booked(struct db *db, const struct node *nodes, size_t count, const char *owner,
                                        struct resources *on_nodes, struct resources *owners);
