#include "local_executor/local_executor.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "gpus/survey.h"
#include "http_client/http_client.h"
#include "job/runner_protocol.h"
#include "launcher/image.h"
#include "launcher/network.h"
#include "local_executor/bundle.h"
#include "local_executor/disk.h"
#include "local_executor/leftovers.h"
#include "local_executor/watches.h"

_Static_assert((int)MANIFEST_LEARNERS_MAX <= (int)NETWORK_LEARNERS_MAX, "each learner of a job needs an address");

struct local_executor {
    struct executor base;
    struct arena *arena;
    struct host host;
    struct node node;
    struct survey *survey;
    size_t most_cards; /* that a survey has offered */
    atomic_bool short_of_room;
    const char *api_url;
    struct watches *watches;
};

static struct local_executor *local_of(struct executor *executor)
{
    return (struct local_executor *)executor;
}

static struct err *local_nodes(struct executor *executor, struct arena *arena, struct node **nodes, size_t *count)
{
    struct local_executor *local = local_of(executor);
    const char *shortage = disk_shortage(arena, local->host.work, local->host.settings);
    if (shortage && !local->short_of_room)
        log_warning("no job will start: %s", shortage);
    if (!shortage && local->short_of_room)
        log_info("the disk has room again");
    local->short_of_room = shortage != NULL;
    *nodes = ARENA_NEW(arena, struct node, 1);
    **nodes = local->node;
    (*nodes)->unfit = shortage;
    *count = 1;
    return NULL;
}

static void local_recheck(struct executor *executor)
{
    struct local_executor *local = local_of(executor);
    AUTO(survey) earlier = local->survey;
    local->survey = survey_take(&local->host.settings->gpus);
    survey_warn(local->survey, earlier);
    local->node.cards = local->survey->offered;
    local->node.size.gpus = (int64_t)local->node.cards.count;
    local->most_cards = MAX(local->most_cards, local->node.cards.count);
    local->node.lacks_cards = local->survey->driver_broken || local->node.cards.count < local->most_cards;
}

/* Takes up a runner that an earlier scheduler started, if it still lives. */
static struct err *adopt(struct local_executor *local, struct arena *arena, struct learner_id learner)
{
    struct slot slot = slot_of(arena, local->host.work, learner);
    struct process runner = { .fd = -1 };
    TRY(slot_find_runner(&slot, &runner));
    watches_add(local->watches, learner, runner);
    return NULL;
}

static struct err *local_list(struct executor *executor, struct arena *arena, struct instance **instances,
                              size_t *count)
{
    struct local_executor *local = local_of(executor);
    watches_clear_news(local->watches);
    struct learner_id *learners;
    TRY(slot_list(arena, local->host.work, &learners, count));
    *instances = ARENA_NEW(arena, struct instance, *count);
    for (size_t i = 0; i < *count; i++) {
        if (!watches_find(local->watches, learners[i]))
            TRY(err_ignore(ERR_NOT_FOUND, adopt(local, arena, learners[i])));
        const struct process *runner = watches_find(local->watches, learners[i]);
        (*instances)[i] = (struct instance){ learners[i], .alive = runner && !process_wait(runner, 0) };
    }
    return NULL;
}

static const char *what_it_runs_in(struct arena *arena, const struct launch *launch)
{
    const char *prefix = launch->framework->prefix;
    return launch->image ? launch->image : prefix ? arena_printf(arena, "prefix:%s", prefix) : JOB_FRAMEWORK_NATIVE;
}

/* Ours, for the sake of proxies and PATH, but without the server's secrets. */
static const char **runner_environment(const struct local_executor *local, struct arena *arena,
                                       const struct launch *launch)
{
    const char **env = NULL;
    size_t count = 0;
    for (char **variable = environ; *variable; variable++)
        if (!text_starts_with(*variable, "FFDL_") || text_starts_with(*variable, HTTP_API_CA_FILE "="))
            *ARENA_PUSH(arena, env, count) = *variable;
    *ARENA_PUSH(arena, env, count) = arena_printf(arena, RUNNER_API_URL "=%s", local->api_url);
    *ARENA_PUSH(arena, env, count) = arena_printf(arena, RUNNER_TOKEN "=%s", launch->token);
    *ARENA_PUSH(arena, env, count) = arena_printf(arena, RUNNER_IMAGE "=%s", what_it_runs_in(arena, launch));
    if (local->host.settings->operating.json_logs)
        *ARENA_PUSH(arena, env, count) = LOG_FORMAT_VARIABLE "=json";
    *ARENA_PUSH(arena, env, count) = LOG_PART_VARIABLE "=runner";
    *ARENA_PUSH(arena, env, count) = arena_printf(arena, LOG_JOB_VARIABLE "=%s", launch->booking->job_id);
    if (local->host.settings->cache_bytes > 0) {
        *ARENA_PUSH(arena, env, count) = arena_printf(arena, RUNNER_CACHE_FOLDER "=%s", local->host.cache);
        *ARENA_PUSH(arena, env, count) =
            arena_printf(arena, RUNNER_CACHE_BYTES "=%" PRId64, local->host.settings->cache_bytes);
    }
    *ARENA_PUSH(arena, env, count) = NULL;
    return env;
}

static struct err *start_runner(struct local_executor *local, struct arena *arena, const struct slot *slot,
                                const struct launch *launch)
{
    TRY(file_make_folders(local->host.logs, 0700)); /* an operator who needs room may have removed it */
    AUTO_FD log = open(local->host.runner_log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0)
        return err_errno("cannot open %s", local->host.runner_log);
    const char *const plain[] = {
        local->host.runner, "--work", slot->path, "--", local->host.launcher, slot->path, NULL
    };
    /* An ordinary user's images can be mounted only in podman's own namespaces. */
    const char *const unshared[] = { local->host.runner,   "--work",   slot->path, "--", IMAGE_ENGINE, "unshare",
                                     local->host.launcher, slot->path, NULL };
    struct process_spec spec = { .argv = launch->image && local->host.rootless ? unshared : plain,
                                 .env = runner_environment(local, arena, launch),
                                 .output = log,
                                 .own_session = true,
                                 .prepare = process_take_lock,
                                 .context = arena_printf(arena, "%s/" SLOT_LOCK, slot->path) };
    struct process runner = { .fd = -1 };
    TRY(process_start(&spec, &runner));
    watches_add(local->watches, launch->booking->learner, runner);
    return NULL;
}

static struct err *local_start(struct executor *executor, const struct launch *launch)
{
    struct local_executor *local = local_of(executor);
    const struct booking *booking = launch->booking;
    AUTO(arena) scratch = arena_new();
    struct slot slot = slot_of(scratch, local->host.work, booking->learner);
    if (access(slot.path, F_OK) == 0)
        return NULL;
    if (booking->size.millicpus > local->host.size.millicpus ||
        booking->size.memory_bytes > local->host.size.memory_bytes)
        return err_new(ERR_BUSY, "the machine has become too small for it since it was placed");
    struct bundle bundle = { .slot = slot,
                             .shared = slot_way_to_shared(scratch, booking->learner.attempt, booking->n_learners),
                             .job_id = booking->job_id,
                             .number = booking->learner.number,
                             .learners = booking->n_learners,
                             .program = BUNDLE_BIN "/ffdl-shim",
                             .cgroup = arena_printf(scratch, "ffdl-%s-%s", booking->job_id, slot.name),
                             .framework = launch->framework,
                             .image = launch->image,
                             .size = booking->size };
    TRY(survey_grant(local->survey, scratch, booking->cards, &bundle.grant));
    TRY(bundle_write(&local->host, &bundle));
    return start_runner(local, scratch, &slot, launch);
}

static struct err *local_stop(struct executor *executor, struct learner_id learner)
{
    const struct process *runner = watches_find(local_of(executor)->watches, learner);
    if (runner)
        process_signal(runner, SIGTERM);
    return NULL;
}

static struct err *local_remove(struct executor *executor, struct learner_id learner)
{
    struct local_executor *local = local_of(executor);
    TRY(slot_remove_learner(local->host.work, learner));
    watches_drop(local->watches, learner);
    return NULL;
}

/* Jobs matter more than the cache, which only saves them time. */
static struct err *local_sweep(struct executor *executor)
{
    const struct local_executor *local = local_of(executor);
    log_rotate(local->host.runner_log, local->host.settings->operating.log_bytes);
    TRY(slot_sweep(local->host.work));
    return local->short_of_room ? disk_expire_cache(local->host.cache, 0) : NULL;
}

static struct err *local_tidy(struct executor *executor)
{
    const struct host *host = &local_of(executor)->host;
    int64_t keep_cache = host->settings->operating.keep_cache;
    log_err(keep_cache ? disk_expire_cache(host->cache, keep_cache) : NULL);
    TRY(leftovers_remove(host->state_folder));
    return slot_sweep(host->work);
}

static void local_free(struct executor *executor)
{
    struct local_executor *local = local_of(executor);
    watches_cleanup(&local->watches);
    survey_cleanup(&local->survey);
    arena_free(local->arena);
    free(local);
}

static const struct executor_ops local_ops = {
    .nodes = local_nodes,
    .recheck = local_recheck,
    .list = local_list,
    .start = local_start,
    .stop = local_stop,
    .remove = local_remove,
    .free = local_free,
    .sweep = local_sweep,
    .tidy = local_tidy,
};

struct err *local_executor_open(const struct settings *settings, const char *state_folder, const char *api_url,
                                struct executor **out)
{
    struct local_executor *local = memory_new(sizeof *local);
    *local = (struct local_executor){ .base.ops = &local_ops, .arena = arena_new() };
    local->api_url = arena_copy(local->arena, api_url, strlen(api_url) - text_ends_with(api_url, "/"));
    AUTO(executor) executor = &local->base;
    umask(022); /* runc makes the container's mount points with ours, and the learner must get through them */
    TRY(watches_open(&local->watches));
    TRY(host_examine(local->arena, settings, state_folder, &local->host));
    local->node = (struct node){ .name = "local", .size = local->host.size };
    executor->changes = watches_news(local->watches);
    executor->offer = host_offer(local->arena, &local->host);
    local_recheck(executor);
    *out = TAKE(executor);
    return NULL;
}
