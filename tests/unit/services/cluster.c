/* Through layout_plan, since what counts is what a learner gets in the end. */
#include "support/support.h"

#include "base/buf.h"
#include "base/text.h"
#include "runner/layout.h"

#define HOST(ordinal) "learner-x-" #ordinal ".learner-x"
#define KEY "0123456789abcdef"

static struct arena *arena;

static void open_arena(void)
{
    arena = arena_new();
}

static void close_arena(void)
{
    arena_free(arena);
}

TestSuite(cluster, .init = open_arena, .fini = close_arena);

static struct layout plan(struct manifest spec, int number)
{
    spec.command = "train";
    return layout_plan(
        arena,
        &(struct assignment){ .job_id = "training-x", .learner_number = number, .spec = spec, .cluster_key = KEY },
        "default");
}

/* The values of these variables, with a dash for one that is not set. */
static const char *told(struct manifest spec, int number, const char *names)
{
    struct layout layout = plan(spec, number);
    AUTO_BUF values = { 0 };
    for (char *rest = arena_strdup(arena, names), *name; (name = strsep(&rest, " "));) {
        const char *value = "-", *start = arena_printf(arena, "%s=", name);
        for (size_t i = 0; i < layout.n_env; i++)
            if (text_starts_with(layout.env[i], start))
                value = layout.env[i] + strlen(start);
        buf_printf(&values, "%s%s", value, rest ? " " : "");
    }
    return arena_strdup(arena, values.data);
}

static const struct manifest every_role = {
    .learners = 2,
    .gpus = 4,
    .roles = { [ROLE_CHIEF].number = 1,
               [ROLE_PS] = { .number = 2, .port = 3333, .command = "serve" },
               [ROLE_EVALUATOR].number = 1 },
};

Test(cluster, a_learner_with_no_peer_is_told_nothing_that_could_change_its_way)
{
    static const char names[] = "TF_CONFIG JOB_NAME WORKER_HOSTS MASTER_ADDR RANK LOCAL_RANK WORLD_SIZE PET_NNODES";
    cr_assert_str_eq(told((struct manifest){ 0 }, 1, names), "- - - - - - - -");
    cr_assert_str_eq(told((struct manifest){ .learners = 1, .gpus = 2 }, 1, names), "- - - - - - - -");
    cr_assert_str_eq(told((struct manifest){ .framework = "horovod" }, 1, names), "- - - - - - - -");
}

Test(cluster, tf_config_has_no_role_that_was_not_asked_for)
{
    cr_assert_str_eq(
        told((struct manifest){ .learners = 2 }, 2, "TF_CONFIG"),
        "{\"cluster\":{\"worker\":[\"" HOST(0) ":2222\",\"" HOST(1) ":2222\"]},"
                                                                    "\"task\":{\"type\":\"worker\",\"index\":1}}");
    cr_assert_str_eq(told((struct manifest){ .learners = 2 }, 2, "CHIEF_HOSTS PS_HOSTS JOB_NAME"), "  worker");
}

Test(cluster, every_task_sees_the_same_cluster_without_the_evaluator_and_its_own_index)
{
    static const char chief[] = HOST(0) ":2222", first[] = HOST(1) ":2222", second[] = HOST(2) ":2222";
    static const char ps_0[] = HOST(3) ":3333", ps_1[] = HOST(4) ":3333";
    static const struct {
        const char *type;
        int index;
    } tasks[] = { { "chief", 0 }, { "worker", 0 }, { "worker", 1 }, { "ps", 0 }, { "ps", 1 }, { "evaluator", 0 } };
    for (int i = 0; i < (int)COUNT(tasks); i++) {
        cr_assert_str_eq(
            told(every_role, i + 1, "TF_CONFIG"),
            arena_printf(arena,
                         "{\"cluster\":{\"chief\":[\"%s\"],\"worker\":[\"%s\",\"%s\"],\"ps\":[\"%s\",\"%s\"]},"
                         "\"task\":{\"type\":\"%s\",\"index\":%d}}",
                         chief, first, second, ps_0, ps_1, tasks[i].type, tasks[i].index));
        cr_assert_str_eq(told(every_role, i + 1, "CHIEF_HOSTS WORKER_HOSTS PS_HOSTS JOB_NAME TASK_INDEX"),
                         arena_printf(arena, "%s %s,%s %s,%s %s %d", chief, first, second, ps_0, ps_1, tasks[i].type,
                                      tasks[i].index));
    }
}

Test(cluster, ffdls_variables_count_every_role_and_give_the_learners_own_gpus_and_command)
{
    static const char names[] = "LEARNER_ID NUM_LEARNERS GPU_COUNT TRAINING_COMMAND DOWNWARD_API_POD_NAME";
    cr_assert_str_eq(told(every_role, 2, names), "2 6 4.000000 train learner-x-1");
    cr_assert_str_eq(told(every_role, 5, names), "5 6 0.000000 serve learner-x-4");
}

Test(cluster, only_those_that_train_are_pytorchs_ranks)
{
    static const char names[] = "RANK LOCAL_RANK WORLD_SIZE PET_NODE_RANK PET_NNODES PET_NPROC_PER_NODE";
    cr_assert_str_eq(told((struct manifest){ .learners = 2 }, 1, names), "0 0 2 0 2 1");
    cr_assert_str_eq(told(every_role, 3, names), "2 0 3 2 3 4");
    cr_assert_str_eq(told(every_role, 4, names), "- - 3 - - -");
    cr_assert_str_eq(told(every_role, 3, "MASTER_ADDR MASTER_PORT PET_MASTER_ADDR PET_MASTER_PORT"),
                     HOST(0) " 29500 " HOST(0) " 29500");
}

Test(cluster, the_manifests_variables_win_and_a_roles_win_over_those)
{
    struct variable env[] = { { "TF_CONFIG", "{}" }, { "MASTER_PORT", "1234" } }, of_ps = { "TF_CONFIG", "mine" };
    struct variable hyperparam = { "RANK", "16" };
    struct manifest spec = { .env = { env, 2 }, .hyperparams = { &hyperparam, 1 } };
    spec.roles[ROLE_PS] = (struct role_block){ .number = 1, .env = { &of_ps, 1 } };
    cr_assert_str_eq(told(spec, 1, "TF_CONFIG MASTER_PORT PET_MASTER_PORT RANK PET_NODE_RANK"), "{} 1234 1234 16 0");
    cr_assert_str_eq(told(spec, 2, "TF_CONFIG"), "mine");
}

Test(cluster, neither_the_key_nor_a_value_of_env_is_shown)
{
    struct variable env = { "MASTER_ADDR", "private-name" };
    struct manifest spec = { .learners = 2, .env = { &env, 1 } };
    cr_assert_str_eq(told(spec, 2, "FFDL_CLUSTER_KEY PET_MASTER_ADDR"), KEY " private-name");
    struct layout layout = plan(spec, 2);
    for (size_t i = 0; i < layout.n_env; i++)
        cr_assert(!strstr(layout.shown_env[i], KEY) && !strstr(layout.shown_env[i], env.value), "%s",
                  layout.shown_env[i]);
}

Test(cluster, an_mpi_job_has_a_slot_for_each_gpu_which_share_the_cpus)
{
    static const char names[] = "FFDL_MPI_HOSTS OMP_NUM_THREADS TF_CONFIG RANK MASTER_PORT";
    cr_assert_str_eq(told((struct manifest){ .framework = "pytorchmpi", .learners = 2 }, 2, names),
                     "learner-x-0:1,learner-x-1:1 - - - 29500");
    struct manifest spec = { .framework = "horovod", .learners = 2, .gpus = 2, .millicpus = 7000 };
    spec.roles[ROLE_EVALUATOR].number = 1;
    cr_assert_str_eq(told(spec, 1, names), "learner-x-0:2,learner-x-1:2 3 - - 29500");
    cr_assert_str_eq(told(spec, 3, "FFDL_MPI_HOSTS JOB_NAME"), "- evaluator");
}
