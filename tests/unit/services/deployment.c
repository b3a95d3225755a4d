/* Which model a job has, and how a deployment's replicas are brought to what is wanted. */
#include "support/support.h"

#include "base/buf.h"
#include "base/text.h"
#include "deployment/rollout.h"
#include "deployment/standing.h"

#define CORE(folder) \
    folder "model.config.json", folder "model.onnx", folder "model.safetensors", folder "model.schema.json"

/* The files that are served, as "folder: first, other"; or the refusal. */
static const char *found(struct arena *arena, const char *path, const char *const *names)
{
    struct result_file *files = NULL;
    size_t count = 0;
    for (; *names; names++)
        if (servable_heeds(*names))
            *ARENA_PUSH(arena, files, count) = (struct result_file){ *names, 1 };
    struct servable model;
    AUTO(err) err = servable_find(arena, files, count, path, &model);
    if (err)
        return arena_strdup(arena, err->message);
    json_auto_t *stored = servable_to_json(&model);
    model = servable_from_json(arena, stored);
    return arena_printf(arena, "%s: %s", model.folder, text_join(arena, model.files));
}

Test(servable, is_the_model_at_the_top_or_the_only_one_or_the_one_named)
{
    AUTO(arena) a = arena_new();
    cr_assert_str_eq(found(a, NULL, WORDS(CORE(""), CORE("old/"), "best.safetensors")),
                     ": model.safetensors, model.config.json, model.schema.json");
    cr_assert_str_eq(found(a, "best.safetensors", WORDS(CORE(""), "best.safetensors")),
                     ": best.safetensors, model.config.json, model.schema.json");
    cr_assert_str_eq(found(a, NULL, WORDS("_checkpoints/a.onnx", "net.pt", "out/Net.ONNX", "out/Net.ONNX.data")),
                     "out/: Net.ONNX, Net.ONNX.data");
    cr_assert_str_eq(found(a, "3", WORDS(CORE("3/"), CORE("30/"))),
                     "3/: model.safetensors, model.config.json, model.schema.json");
    cr_assert_str_eq(found(a, "3/model.onnx", WORDS(CORE("3/"))), "3/: model.onnx");
    cr_assert_str_eq(found(a, NULL, WORDS(CORE(""), "model.source.onnx")),
                     ": model.safetensors, model.config.json, model.schema.json, model.source.onnx");
}

Test(servable, a_refusal_says_what_there_is_instead)
{
    AUTO(arena) a = arena_new();
    cr_assert_str_eq(found(a, NULL, WORDS(CORE("3/"), "b/x.onnx")),
                     "its results have 2 models: 3/model.safetensors, b/x.onnx; give the path of one");
    cr_assert(strstr(found(a, NULL, WORDS("model.safetensors", "config.json")), "have model.safetensors, but"));
    cr_assert(strstr(found(a, NULL, WORDS("training-log.txt")), "have no model"));
}

/* A deployment, with what the scheduler and the runners would do to it. */
struct world {
    struct arena *arena;
    struct deployment deployment;
    struct revision revisions[64];
    struct replica replicas[256];
    int64_t now_ms, next_id;
    int64_t last_pause_ms; /* of the replica that was added last */
};

static struct revision *revise(struct world *world, const char *job)
{
    struct revision *revision = &world->revisions[world->deployment.n_revisions++];
    *revision = (struct revision){ .id = ++world->next_id, .job_id = job };
    return revision;
}

static struct world *given_deployment(struct arena *arena, int wanted, const char *job)
{
    struct world *world = ARENA_NEW(arena, struct world, 1);
    world->arena = arena;
    world->deployment =
        (struct deployment){ .wanted = wanted, .revisions = world->revisions, .replicas = world->replicas };
    revise(world, job);
    return world;
}

static void drop_revision(struct world *world, struct revision *revision)
{
    memmove(revision, revision + 1, (world->revisions + --world->deployment.n_revisions - revision) * sizeof *revision);
    for (struct replica *replica = world->replicas; replica < world->replicas + world->deployment.n_replicas;
         replica++) {
        cr_assert(replica->revision != revision, "a revision was forgotten that has a replica");
        replica->revision -= replica->revision > revision;
    }
}

/* One step at a time, as if the scheduler died after each. */
static void tend(struct world *world)
{
    struct deployment *deployment = &world->deployment;
    for (struct steps steps; (steps = rollout_plan(world->arena, deployment)).count > 0;) {
        const struct step step = *steps.items;
        struct replica *replica = (struct replica *)step.replica;
        if (step.kind == STEP_GIVE_UP) {
            ((struct revision *)step.revision)->failure = "broken";
        } else if (step.kind == STEP_HALT) {
            replica->state = replica->state == REPLICA_WAITING ? REPLICA_STOPPED : REPLICA_STOPPING;
        } else if (step.kind == STEP_DISCARD) {
            memmove(replica, replica + 1, (world->replicas + --deployment->n_replicas - replica) * sizeof *replica);
        } else if (step.kind == STEP_FORGET) {
            drop_revision(world, (struct revision *)step.revision);
        } else {
            world->replicas[deployment->n_replicas++] =
                (struct replica){ .revision = step.revision, .setbacks = step.setbacks };
            world->last_pause_ms = step.not_before_ms ? step.not_before_ms - world->now_ms : 0;
        }
    }
}

/* Moves a replica one state on, if it can. A model whose job is "bad" never loads. */
static void advance(struct world *world, struct replica *replica)
{
    struct revision *revision = (struct revision *)replica->revision;
    world->now_ms++;
    if (replica->state == REPLICA_STARTING && text_equal(revision->job_id, "bad")) {
        replica->state = REPLICA_FAILED;
        replica->ended_ms = world->now_ms;
    } else if (replica->state == REPLICA_STARTING) {
        replica->state = REPLICA_READY;
        revision->ready_ms = world->now_ms;
    } else if (replica->state == REPLICA_WAITING || replica->state == REPLICA_STOPPING) {
        replica->state++;
    }
    tend(world);
}

static void settle(struct world *world)
{
    tend(world);
    for (int round = 0; round < 64; round++)
        for (size_t i = 0; i < world->deployment.n_replicas; i++)
            advance(world, &world->replicas[i]);
}

Test(rollout, whatever_is_served_next_and_in_whatever_order_replicas_move_as_many_stay_ready)
{
    for (uint64_t seed = 1; seed <= 200; seed++) {
        AUTO(arena) arena = arena_new();
        uint64_t random = seed;
        const int wanted = 1 + (int)(test_random(&random) % 4);
        struct world *world = given_deployment(arena, wanted, "first");
        const struct deployment *deployment = &world->deployment;
        settle(world);
        for (int move = 0; move < 150; move++) {
            if (test_random(&random) % 12 == 0)
                revise(world, test_random(&random) % 3 ? "good" : "bad");
            advance(world, &world->replicas[test_random(&random) % deployment->n_replicas]);
            cr_assert_geq(deployment_count(deployment, NULL, REPLICA_READY), wanted, "seed %d", (int)seed);
        }
        settle(world);
        const struct revision *target = deployment_target(deployment);
        cr_assert_eq(deployment_standing(deployment).status, DEPLOYMENT_READY, "seed %d", (int)seed);
        cr_assert_eq(deployment_count(deployment, target, REPLICA_READY), wanted);
        cr_assert(deployment->n_revisions <= 2 && deployment->n_replicas <= (size_t)wanted + ROLLOUT_FAILURES_KEPT);
    }
}

Test(rollout, with_nothing_to_fall_back_on_the_pauses_double_up_to_five_minutes_and_little_is_kept)
{
    AUTO(arena) arena = arena_new();
    struct world *world = given_deployment(arena, 1, "bad");
    AUTO_BUF pauses = { 0 };
    tend(world);
    for (int failure = 0; failure < 11; failure++) {
        for (int move = 0; move < 2; move++)
            advance(world, &world->replicas[world->deployment.n_replicas - 1]);
        buf_printf(&pauses, "%d ", (int)(world->last_pause_ms / 1000));
    }
    cr_assert_str_eq(pauses.data, "1 2 4 8 16 32 64 128 256 300 300 ");
    cr_assert_eq(world->deployment.n_replicas, ROLLOUT_FAILURES_KEPT + 1);
    cr_assert_eq(deployment_standing(&world->deployment).status, DEPLOYMENT_FAILING);

    revise(world, "good");
    settle(world);
    cr_assert(world->deployment.n_replicas == 1 && world->deployment.n_revisions == 1 && world->last_pause_ms == 0);
}

Test(rollout, scaling_down_halts_first_those_that_are_not_ready)
{
    AUTO(arena) arena = arena_new();
    struct world *world = given_deployment(arena, 3, "good");
    tend(world);
    advance(world, &world->replicas[2]);
    advance(world, &world->replicas[2]);
    cr_assert_eq(deployment_standing(&world->deployment).status, DEPLOYMENT_PARTIAL);
    world->deployment.wanted = 1;
    tend(world);
    cr_assert(world->deployment.n_replicas == 1 && world->replicas[0].state == REPLICA_READY);
}

Test(rollout, one_that_is_scaled_to_0_and_moved_lets_its_old_job_go)
{
    AUTO(arena) arena = arena_new();
    struct world *world = given_deployment(arena, 1, "old");
    settle(world);
    world->deployment.wanted = 0;
    revise(world, "new");
    settle(world);
    cr_assert_eq(world->deployment.n_revisions, 1);
    cr_assert_str_eq(world->revisions[0].job_id, "new");
}
