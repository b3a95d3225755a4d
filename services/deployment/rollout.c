#include "deployment/rollout.h"

#include "job/retry.h"

struct rollout {
    struct arena *arena;
    const struct deployment *deployment;
    const struct revision *target, *fallback, *newest; /* the second may be NULL */
    struct steps steps;
};

static void add_step(struct rollout *rollout, struct step step)
{
    *ARENA_PUSH(rollout->arena, rollout->steps.items, rollout->steps.count) = step;
}

/* While the target has never been ready: the newest before it that has. One that is scaled to 0 tries no target, and
 * so would hold that revision's job for ever. */
static const struct revision *find_fallback(const struct deployment *deployment, const struct revision *target)
{
    if (deployment->wanted == 0)
        return NULL;
    const struct revision *fallback = NULL;
    for (const struct revision *revision = deployment->revisions; !target->ready_ms && revision < target; revision++)
        if (revision->ready_ms && !revision->failure)
            fallback = revision;
    return fallback;
}

/* Keeps up to `most` of the target's replicas, or of the others', and halts the rest. Those that are furthest along go
 * first, and then the oldest. Another revision's are of use only if it has shown that it works. */
static int keep(struct rollout *rollout, bool of_target, int most)
{
    const struct deployment *deployment = rollout->deployment;
    int kept = 0;
    for (int state = REPLICA_READY; state >= REPLICA_WAITING; state--)
        for (size_t i = 0; i < deployment->n_replicas; i++) {
            const struct replica *replica = &deployment->replicas[i];
            const struct revision *revision = replica->revision;
            if ((int)replica->state != state || (revision == rollout->target) != of_target)
                continue;
            if (kept < most && (of_target || (revision->ready_ms && !revision->failure)))
                kept++;
            else
                add_step(rollout, (struct step){ STEP_HALT, .replica = replica });
        }
    return kept;
}

static void add_replicas(struct rollout *rollout, const struct replica *failed, int count)
{
    struct step step = { STEP_ADD, .revision = rollout->target };
    if (failed && failed->ran_ms < 1000 * (int64_t)RETRY_HEADWAY_SECONDS) {
        step.setbacks = failed->setbacks + 1;
        step.not_before_ms = failed->ended_ms + 1000 * (int64_t)retry_pause_after(step.setbacks);
    }
    while (count-- > 0)
        add_step(rollout, step);
}

static bool is_worth_reading(const struct rollout *rollout, const struct replica *failed)
{
    const struct deployment *deployment = rollout->deployment;
    int later = 0;
    for (const struct replica *other = deployment->replicas; other < deployment->replicas + deployment->n_replicas;
         other++)
        later += other->state == REPLICA_FAILED && other->revision == failed->revision &&
                 (other->ended_ms > failed->ended_ms || (other->ended_ms == failed->ended_ms && other > failed));
    return later < ROLLOUT_FAILURES_KEPT &&
           (failed->revision == rollout->target || failed->revision == rollout->newest);
}

static void tidy(struct rollout *rollout)
{
    const struct deployment *deployment = rollout->deployment;
    bool *used = ARENA_NEW(rollout->arena, bool, deployment->n_revisions);
    for (size_t i = 0; i < deployment->n_replicas; i++) {
        const struct replica *replica = &deployment->replicas[i];
        if (replica->state == REPLICA_STOPPED ||
            (replica->state == REPLICA_FAILED && !is_worth_reading(rollout, replica)))
            add_step(rollout, (struct step){ STEP_DISCARD, .replica = replica });
        else
            used[replica->revision - deployment->revisions] = true;
    }
    for (const struct revision *revision = deployment->revisions; revision < rollout->newest; revision++)
        if (!used[revision - deployment->revisions] && revision != rollout->target && revision != rollout->fallback)
            add_step(rollout, (struct step){ STEP_FORGET, .revision = revision });
}

struct steps rollout_plan(struct arena *arena, const struct deployment *deployment)
{
    const struct revision *target = deployment_target(deployment);
    const struct replica *failed = deployment_last_failure(deployment, target);
    struct rollout rollout = { .arena = arena,
                               .deployment = deployment,
                               .target = target,
                               .fallback = find_fallback(deployment, target),
                               .newest = &deployment->revisions[deployment->n_revisions - 1] };
    if (failed && rollout.fallback) {
        add_step(&rollout, (struct step){ STEP_GIVE_UP, .revision = target, .replica = failed });
        return rollout.steps;
    }
    const int wanted = deployment->owner_disabled ? 0 : deployment->wanted;
    const int kept = keep(&rollout, true, wanted);
    keep(&rollout, false, wanted - deployment_count(deployment, target, REPLICA_READY));
    tidy(&rollout);
    add_replicas(&rollout, failed, wanted - kept);
    return rollout.steps;
}
