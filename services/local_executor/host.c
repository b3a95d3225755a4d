#include "local_executor/host.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "capacity/capacity.h"
#include "launcher/image.h"
#include "local_executor/runc.h"

#define PLATFORM_MEMORY GIB /* kept back for the platform's own parts, but never more than a quarter */

/* Under root, a container is another user, who must be allowed to run it. */
static struct err *find_container_program(struct arena *arena, const char *name, const char **path)
{
    struct stat status;
    TRY(process_sibling(arena, name, path));
    if (geteuid() == 0 && stat(*path, &status) == 0 && !(status.st_mode & S_IXOTH))
        return err_new(ERR_INVALID, "jobs may not run %s; allow that with `chmod a+rx` on it", *path);
    return NULL;
}

static struct err *find_places(struct arena *arena, const char *state_folder, struct host *host)
{
    TRY(file_make_folders(slot_work_folder(arena, state_folder), 0700));
    AUTO_FREE char *real = realpath(state_folder, NULL);
    if (!real)
        return err_errno("cannot find %s", state_folder);
    host->state_folder = arena_strdup(arena, real);
    host->work = slot_work_folder(arena, real);
    host->cache = arena_printf(arena, "%s/cache", real);
    TRY(file_make_folders(host->cache, 0700));
    host->logs = arena_printf(arena, "%s/log", real);
    host->runner_log = arena_printf(arena, "%s/runner.log", host->logs);
    TRY(file_make_folders(host->logs, 0700));
    TRY(process_sibling(arena, "ffdl-runner", &host->runner));
    TRY(process_sibling(arena, "ffdl-launcher", &host->launcher));
    TRY(find_container_program(arena, "ffdl-shim", &host->shim));
    return find_container_program(arena, "ffdl-learner", &host->learner);
}

static struct resources measure(const struct settings *settings)
{
    int64_t memory = capacity_memory_bytes();
    return (struct resources){
        .millicpus = settings->millicpus ? settings->millicpus : capacity_millicpus(),
        .memory_bytes = settings->memory_bytes ? settings->memory_bytes : memory - MIN(PLATFORM_MEMORY, memory / 4),
    };
}

struct err *host_examine(struct arena *arena, const struct settings *settings, const char *state_folder,
                         struct host *host)
{
    *host = (struct host){ .settings = settings, .size = measure(settings) };
    TRY(find_places(arena, state_folder, host));
    return runc_choose_isolation(host);
}

static const char *obstacle_to_images(const struct host *host)
{
    if (!host->settings->images)
        return "it is an image, and images are turned off; have the operator turn them on, or give it a `prefix`";
    if (!process_is_installed(IMAGE_ENGINE))
        return "it is an image, and " IMAGE_ENGINE
               " is not installed; have the operator install it, or give it a `prefix`";
    if (!host->rootless && !host->limits) /* only a cgroup would stop a job from opening a device node in its image */
        return "it is an image, which is not safe under root with no cgroups; have the operator give it a `prefix`";
    return NULL;
}

struct offer host_offer(struct arena *arena, const struct host *host)
{
    const struct settings *settings = host->settings;
    struct offer offer = { .volumes = settings->offer.volumes };
    const char *obstacle = obstacle_to_images(host);
    for (size_t i = 0; i < settings->offer.n_frameworks; i++) {
        struct framework *framework = ARENA_PUSH(arena, offer.frameworks, offer.n_frameworks);
        *framework = settings->offer.frameworks[i];
        framework->obstacle = framework->image ? obstacle : NULL;
    }
    return offer;
}
