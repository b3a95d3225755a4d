/* Deployments as their owners see and change them. replicas.h has what the scheduler, runners and clients need. */
#pragma once

#include "db/db.h"
#include "deployment/deployment.h"

/* Those of `owner` by name, or everyone's if that is NULL. */
MUST_USE struct err *db_deployments(struct db *db, struct arena *arena, const char *owner,
                                    struct deployment **deployments, size_t *count);
/* Someone else's is ERR_NOT_FOUND too, here and below. */
MUST_USE struct err *db_deployment_get(struct db *db, struct arena *arena, const char *owner, const char *name,
                                       struct deployment *deployment);
MUST_USE struct err *db_deployment_missing(const char *name);

/* Makes the deployment if there is none of that name. `revision` becomes its target, unless it is NULL; its id and
 * its history are not read. ERR_CONFLICT if the owner has too many, or the revision's job is no longer at rest. */
MUST_USE struct err *db_deployment_set(struct db *db, const char *owner, const char *name, int replicas,
                                       const struct revision *revision);
/* With its replicas and tokens. */
MUST_USE struct err *db_deployment_remove(struct db *db, const char *owner, const char *name);

/* ERR_CONFLICT if a deployment needs the job's results as they are. For a transaction that holds the job's row. */
MUST_USE struct err *db_deployment_spares(struct db *db, const char *job_id);
