/* How a deployment stands, in one word and a reason. Pure. */
#pragma once

#include "deployment/deployment.h"

enum deployment_status {
    DEPLOYMENT_STARTING, /* no replica is ready */
    DEPLOYMENT_FAILING,  /* none is, and the last news of one is that it failed */
    DEPLOYMENT_UPDATING, /* an older revision's are among those that answer */
    DEPLOYMENT_PARTIAL,  /* fewer are ready than are wanted */
    DEPLOYMENT_READY,
    DEPLOYMENT_STOPPED, /* none is wanted */
    DEPLOYMENT_STATUS_COUNT,
};
extern const char *const deployment_status_names[DEPLOYMENT_STATUS_COUNT];

struct deployment_standing {
    enum deployment_status status;
    const char *reason; /* why one of the target's replicas has failed or waits; or NULL */
};

struct deployment_standing deployment_standing(const struct deployment *deployment);
