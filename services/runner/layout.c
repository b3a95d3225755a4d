#include "runner/layout.h"

#include <string.h>

#include "base/text.h"

static const char *join(struct arena *arena, const char *parent, struct bucket_path path)
{
    char *joined = arena_printf(arena, "%s/%s/%s", parent, path.bucket, path.prefix);
    joined[strlen(joined) - 1] = '\0';
    return joined;
}

/* An s3_datastore's folder is /job/<bucket>, unless /job has something of that name already. */
static bool belongs_in_job_dir(enum store_type type, const char *bucket)
{
    return type == STORE_S3_DATASTORE && !text_equal(bucket, "model-code") && !text_equal(bucket, "logs") &&
           !text_equal(bucket, "latest-log");
}

static void plan_data(struct arena *arena, const struct manifest *spec, struct layout *layout)
{
    layout->store_dirs = ARENA_NEW(arena, const char *, spec->n_stores);
    layout->data_dir = "/mnt/data";
    for (size_t i = spec->n_stores; i-- > 0;) {
        const struct data_store *store = &spec->stores[i];
        if (!store->data.bucket)
            continue;
        const char *parent = belongs_in_job_dir(store->type, store->data.bucket) ? LAYOUT_JOB_DIR : "/mnt/data";
        layout->data_dir = layout->store_dirs[i] = join(arena, parent, store->data);
    }
}

static void plan_results(struct arena *arena, const struct assignment *assignment, struct layout *layout)
{
    const struct manifest *spec = &assignment->spec;
    struct data_store store = job_results(arena, assignment->job_id, spec);
    const char *bucket_dir = arena_printf(arena, "/mnt/results/%s", store.results.bucket);
    bool in_job_dir = belongs_in_job_dir(store.type, store.results.bucket);
    for (size_t i = 0; i < spec->n_stores; i++) /* or the data would be uploaded as results */
        in_job_dir = in_job_dir && !text_equal(spec->stores[i].data.bucket, store.results.bucket);
    layout->result_dir = in_job_dir ? arena_printf(arena, LAYOUT_JOB_DIR "/%s", store.results.bucket)
                                    : join(arena, "/mnt/results", store.results);
    layout->result_bucket_dir = store.type == STORE_MOUNT_COS ? bucket_dir : "";
    layout->checkpoint_dir = arena_printf(arena, "%s/_wml_checkpoints", bucket_dir);
}

static void plan_environment(struct arena *arena, const struct assignment *assignment, struct layout *layout)
{
    const struct manifest *spec = &assignment->spec;
    const char *const variables[][2] = {
        { "CHECKPOINT_DIR", layout->checkpoint_dir },
        { "DATA_DIR", layout->data_dir },
        { "DOWNWARD_API_POD_NAME", job_host_name(arena, assignment->job_id, assignment->learner_number) },
        { "DOWNWARD_API_POD_NAMESPACE", "default" },
        { "GPU_COUNT", arena_printf(arena, "%f", spec->gpus) },
        { "JOB_STATE_DIR", LAYOUT_JOB_DIR },
        { "LEARNER_ID", arena_printf(arena, "%d", assignment->learner_number) },
        { "LEARNER_NAME_PREFIX", job_host_prefix(arena, assignment->job_id) },
        { "LOG_DIR", LAYOUT_LOG_DIR },
        { "MODEL_DIR", LAYOUT_MODEL_DIR },
        { "NUM_LEARNERS", arena_printf(arena, "%d", MAX(spec->learners, 1)) },
        { "RESULT_BUCKET_DIR", layout->result_bucket_dir },
        { "RESULT_DIR", layout->result_dir },
        { "TRAINING_COMMAND", manifest_command_line(arena, spec->command) },
        { "TRAINING_ID", assignment->job_id },
    };
    for (size_t i = 0; i < COUNT(variables); i++)
        *ARENA_PUSH(arena, layout->env, layout->n_env) = arena_printf(arena, "%s=%s", variables[i][0], variables[i][1]);
}

struct layout layout_plan(struct arena *arena, const struct assignment *assignment)
{
    struct layout layout = { 0 };
    plan_data(arena, &assignment->spec, &layout);
    plan_results(arena, assignment, &layout);
    plan_environment(arena, assignment, &layout);
    return layout;
}
