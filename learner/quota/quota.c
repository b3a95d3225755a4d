/* A limit binds from any level, so each is looked for in the process's own group and in all above it. A container
 * usually sees its group as the mount's root, under a path that does not exist there; the root is always read. */
#include "quota/quota.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/file.h"

enum { FILE_BYTES_MAX = 64 * 1024 };

/* Reads one limit in one group's folder: INFINITY if it has none. */
typedef double limit_reader(struct arena *arena, const char *folder);

static char *read_text(struct arena *arena, const char *path)
{
    AUTO_BUF text = { 0 };
    AUTO(err) err = file_read(path, FILE_BYTES_MAX, &text);
    return arena_strdup(arena, err ? "" : buf_text(&text));
}

static char *read_setting(struct arena *arena, const char *folder, const char *name)
{
    return read_text(arena, arena_printf(arena, "%s/%s", folder, name));
}

/* "max", -1 and a missing file all mean no limit. */
static double to_limit(const char *text)
{
    double value = strtod(text, NULL);
    return value > 0 ? value : INFINITY;
}

static double to_cpus(const char *quota, const char *period)
{
    return isinf(to_limit(period)) ? INFINITY : to_limit(quota) / to_limit(period);
}

static double cpus_v1(struct arena *arena, const char *folder)
{
    return to_cpus(read_setting(arena, folder, "cpu.cfs_quota_us"), read_setting(arena, folder, "cpu.cfs_period_us"));
}

static double cpus_v2(struct arena *arena, const char *folder)
{
    const char *both = read_setting(arena, folder, "cpu.max");
    return to_cpus(both, both + strcspn(both, " "));
}

static double memory_v1(struct arena *arena, const char *folder)
{
    return to_limit(read_setting(arena, folder, "memory.limit_in_bytes"));
}

static double memory_v2(struct arena *arena, const char *folder)
{
    return to_limit(read_setting(arena, folder, "memory.max"));
}

/* Lines are "ID:CONTROLLER,...:PATH", and version 2 has no controllers. */
static const char *own_group(struct arena *arena, struct cgroups cgroups, const char *controller)
{
    const char *wanted = arena_printf(arena, ",%s,", controller);
    for (char *rest = read_text(arena, cgroups.membership), *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && strstr(arena_printf(arena, ",%s,", controllers), wanted))
            return line;
    }
    return "";
}

static double least_limit(struct cgroups cgroups, const char *controller, limit_reader *read_limit)
{
    AUTO(arena) arena = arena_new();
    char *group = arena_strdup(arena, own_group(arena, cgroups, controller));
    double least = INFINITY;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        least = fmin(least, read_limit(arena, arena_printf(arena, "%s/%s%s", cgroups.mount, controller, group)));
    }
    return least;
}

int quota_cpus(struct cgroups cgroups)
{
    cpu_set_t affinity;
    double cpus = sched_getaffinity(0, sizeof affinity, &affinity) == 0 ? CPU_COUNT(&affinity)
                                                                        : (double)sysconf(_SC_NPROCESSORS_ONLN);
    cpus = fmin(cpus, fmin(least_limit(cgroups, "cpu", cpus_v1), least_limit(cgroups, "", cpus_v2)));
    const char *asked = getenv("OMP_NUM_THREADS");
    if (asked)
        cpus = fmin(cpus, to_limit(asked));
    return (int)fmax(ceil(cpus), 1);
}

int64_t quota_memory(struct cgroups cgroups)
{
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (int64_t)fmin(physical,
                         fmin(least_limit(cgroups, "memory", memory_v1), least_limit(cgroups, "", memory_v2)));
}
