#include "capacity/capacity.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

/* The number in that word of the file, from 0; or 0 for no file, and for "max" and -1, which mean no limit. */
static int64_t read_number(struct arena *arena, const char *folder, const char *name, int word)
{
    AUTO_BUF text = { 0 };
    err_free(file_read(arena_printf(arena, "%s/%s", folder, name), KIB, &text));
    const char *start = word == 0 ? buf_text(&text) : strchrnul(buf_text(&text), ' ');
    int64_t number = strtoll(start, NULL, 10);
    return MAX(number, 0);
}

/* A cgroup has the files of only one version, so in these two the other's add nothing. */
static int64_t millicpus_in(struct arena *arena, const char *folder)
{
    int64_t quota = read_number(arena, folder, "cpu.max", 0) + read_number(arena, folder, "cpu.cfs_quota_us", 0);
    int64_t period = read_number(arena, folder, "cpu.max", 1) + read_number(arena, folder, "cpu.cfs_period_us", 0);
    return period > 0 ? 1000 * quota / period : 0;
}

static int64_t memory_in(struct arena *arena, const char *folder)
{
    return read_number(arena, folder, "memory.max", 0) + read_number(arena, folder, "memory.limit_in_bytes", 0);
}

/* Where the controller is mounted, and our cgroup's path under that. */
static void find_cgroup(struct arena *arena, const char *controller, const char **mount, char **path)
{
    AUTO_BUF table = { 0 };
    err_free(file_read("/proc/self/cgroup", 64 * KIB, &table));
    *mount = "/sys/fs/cgroup";
    *path = arena_strdup(arena, "");
    for (char *lines = table.data, *line; (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        bool version_1 = strstr(arena_printf(arena, ",%s,", controllers), arena_printf(arena, ",%s,", controller));
        if (version_1 || !*controllers)
            *path = arena_strdup(arena, line);
        if (version_1) {
            *mount = arena_printf(arena, "/sys/fs/cgroup/%s", controller);
            return;
        }
    }
}

/* A container may see only its own cgroup, at the mount's root; so a folder that is missing is no error. */
static int64_t tightest(const char *controller, int64_t (*limit_in)(struct arena *, const char *), int64_t least)
{
    AUTO(arena) scratch = arena_new();
    const char *mount;
    char *path;
    find_cgroup(scratch, controller, &mount, &path);
    for (;;) {
        int64_t limit = limit_in(scratch, arena_printf(scratch, "%s%s", mount, path));
        if (limit > 0)
            least = MIN(least, limit);
        char *slash = strrchr(path, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

int64_t capacity_millicpus(void)
{
    cpu_set_t allowed;
    int64_t cpus =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    return tightest("cpu", millicpus_in, 1000 * cpus);
}

int64_t capacity_memory_bytes(void)
{
    return tightest("memory", memory_in, (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}
