#include "deployment/standing.h"

const char *const deployment_status_names[DEPLOYMENT_STATUS_COUNT] = {
    "STARTING", "FAILING", "UPDATING", "PARTIAL", "READY", "STOPPED",
};

static const char *why_waiting(const struct deployment *deployment, const struct revision *target)
{
    for (size_t i = 0; i < deployment->n_replicas; i++) {
        const struct replica *replica = &deployment->replicas[i];
        if (replica->revision == target && replica->state == REPLICA_WAITING && replica->reason)
            return replica->reason;
    }
    return NULL;
}

struct deployment_standing deployment_standing(const struct deployment *deployment)
{
    const struct revision *target = deployment_target(deployment);
    const struct replica *failed = deployment_last_failure(deployment, target);
    const int ready = deployment_count(deployment, NULL, REPLICA_READY);
    const int renewed = deployment_count(deployment, target, REPLICA_READY);
    const bool failing = failed && failed->ended_ms >= target->ready_ms;
    const char *reason = failing ? failed->reason : why_waiting(deployment, target);
    if (deployment->wanted == 0 || deployment->owner_disabled)
        return (struct deployment_standing){ DEPLOYMENT_STOPPED, NULL };
    if (ready == 0)
        return (struct deployment_standing){ failing ? DEPLOYMENT_FAILING : DEPLOYMENT_STARTING, reason };
    if (renewed < ready)
        return (struct deployment_standing){ DEPLOYMENT_UPDATING, reason };
    if (ready < deployment->wanted)
        return (struct deployment_standing){ DEPLOYMENT_PARTIAL, reason };
    return (struct deployment_standing){ DEPLOYMENT_READY, NULL };
}
