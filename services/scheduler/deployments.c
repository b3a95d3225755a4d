#include "scheduler/deployments.h"

#include "base/log.h"
#include "db/deployments.h"
#include "db/replicas.h"

static struct err *tend(struct db *db, struct arena *arena, const struct deployment *deployment)
{
    const struct steps steps = rollout_plan(arena, deployment);
    for (const struct step *step = steps.items; step < steps.items + steps.count; step++) {
        if (step->kind == STEP_GIVE_UP)
            log_job_info(step->replica->id, "failed, so its deployment does not move to %s", step->revision->job_id);
        TRY(unless_overtaken(db_rollout_step(db, deployment, step)));
    }
    return NULL;
}

struct err *deployments_tend(struct db *db)
{
    AUTO(arena) arena = arena_new();
    struct deployment *deployments;
    size_t count;
    TRY(db_deployments(db, arena, NULL, &deployments, &count));
    for (size_t i = 0; i < count; i++) {
        struct err *err = tend(db, arena, &deployments[i]);
        if (err_is(err, ERR_UNAVAILABLE))
            return err;
        /* Any other fault is this one's, and must not keep everyone's jobs from starting. */
        log_err(err_wrap(err, "%s's deployment %s", deployments[i].owner, deployments[i].name));
    }
    return NULL;
}
