#include "deployment/deployment.h"

#include <string.h>

#include "base/text.h"
#include "job/runner_protocol.h"

enum {
    DEFAULT_MILLICPUS = 500,
    SERVER_MB = 400,    /* the model server's own, with all the requests that it may hold */
    WEIGHT_COPIES = 3,  /* as read, as laid out for the kernels, and in the page cache */
    GRACE_SECONDS = 30, /* more than the model server takes over what is in flight */
};

const char *const replica_state_names[REPLICA_STATE_COUNT] = {
    "WAITING", "STARTING", "READY", "STOPPING", "STOPPED", "FAILED",
};

struct err *deployment_check_name(const char *name)
{
    const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");
    if (length > 0 && length <= DEPLOYMENT_NAME_MAX && !name[length] && *name != '-' && name[length - 1] != '-')
        return NULL;
    return err_new(ERR_INVALID,
                   "a deployment's name is up to %d lower-case letters, digits and hyphens, with no hyphen at either "
                   "end, such as fashion-mlp",
                   DEPLOYMENT_NAME_MAX);
}

const char *deployment_default_name(struct arena *arena, const char *job_id)
{
    const char *slug = strchr(job_id, '-') + 1, *end = strrchr(slug, '-');
    return arena_copy(arena, slug, end ? (size_t)(end - slug) : strlen(slug));
}

struct resources deployment_default_size(const struct servable *model)
{
    return (struct resources){ DEFAULT_MILLICPUS, (SERVER_MB + WEIGHT_COPIES * (model->bytes / MIB)) * MIB, 0 };
}

const struct revision *deployment_target(const struct deployment *deployment)
{
    const struct revision *revision = &deployment->revisions[deployment->n_revisions - 1];
    while (revision->failure && revision > deployment->revisions)
        revision--;
    return revision;
}

const struct replica *deployment_last_failure(const struct deployment *deployment, const struct revision *revision)
{
    const struct replica *last = NULL;
    for (size_t i = 0; i < deployment->n_replicas; i++) {
        const struct replica *replica = &deployment->replicas[i];
        if (replica->revision == revision && replica->state == REPLICA_FAILED &&
            (!last || replica->ended_ms >= last->ended_ms))
            last = replica;
    }
    return last;
}

int deployment_count(const struct deployment *deployment, const struct revision *revision, enum replica_state state)
{
    int count = 0;
    for (size_t i = 0; i < deployment->n_replicas; i++)
        count += deployment->replicas[i].state == state && (!revision || deployment->replicas[i].revision == revision);
    return count;
}

/* The file's name is the user's, and so comes as a variable and not as a part of the command. */
struct job deployment_new_replica(struct arena *arena, const struct deployment *deployment,
                                  const struct revision *revision)
{
    struct variable *file = ARENA_NEW(arena, struct variable, 1);
    *file = (struct variable){ "MODEL_FILE", revision->model.files[0] };
    return (struct job){
        .id = job_new_id(arena, arena_printf(arena, "serve-%s", deployment->name)),
        .owner = deployment->owner,
        .parent = deployment->name,
        .replica = true,
        .spec = { .name = deployment->name,
                  .description = arena_printf(arena, "A replica that serves %s", revision->job_id),
                  .framework = JOB_FRAMEWORK_NATIVE,
                  .framework_version = "1",
                  .command = arena_printf(
                      arena, "exec ffdl-learner serve \"./$MODEL_FILE\" --name %s --socket /job/" REPLICA_SOCKET,
                      deployment->name),
                  .millicpus = revision->size.millicpus,
                  .memory = { (double)revision->size.memory_bytes / MIB, SIZE_MIB },
                  .grace_seconds = GRACE_SECONDS,
                  .hyperparams = { file, 1 },
                  .hyperparam_types = ARENA_NEW(arena, enum value_type, 1) },
    };
}
