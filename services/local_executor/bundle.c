#include "local_executor/bundle.h"

#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "shim/protocol.h"

static struct err *make_folders(struct arena *arena, const struct host *host, const char *path)
{
    static const char *const writable[] = { WORK_ROOT "/job", WORK_ROOT "/mnt", "tmp", "home" };
    TRY(file_make_folders(path, 0700));
    TRY(file_make_folders(arena_printf(arena, "%s/rootfs/etc", path), 0755));
    TRY(file_make_folders(arena_printf(arena, "%s/" WORK_CONTROL, path), 0755));
    for (size_t i = 0; i < COUNT(writable); i++) {
        const char *folder = arena_printf(arena, "%s/%s", path, writable[i]);
        TRY(file_make_folders(folder, 0755));
        if (!host->rootless && chown(folder, BUNDLE_USER, BUNDLE_USER) != 0)
            return err_errno("cannot give %s to the learner", folder);
    }
    return NULL;
}

/* Where the host's /bin and its like are links into /usr, the container's are too. Real folders are bound instead. */
static struct err *copy_links(struct arena *arena, const char *path)
{
    static const char *const names[] = { "/bin", "/sbin", "/lib", "/lib64" };
    for (size_t i = 0; i < COUNT(names); i++) {
        char target[PATH_MAX] = "";
        if (readlink(names[i], target, sizeof target - 1) > 0 &&
            symlink(target, arena_printf(arena, "%s/rootfs%s", path, names[i])) != 0)
            return err_errno("cannot link the container's %s", names[i]);
    }
    return NULL;
}

static struct err *write_etc(struct arena *arena, const struct host *host, const struct bundle *bundle)
{
    int user = host->rootless ? 0 : BUNDLE_USER;
    const char *name = bundle->host_name;
    const char *const files[][2] = {
        { "passwd", arena_printf(arena,
                                 "learner:x:%d:%d::" BUNDLE_HOME ":/bin/bash\n"
                                 "nobody:x:65534:65534::/:/bin/false\n",
                                 user, user) },
        { "group", arena_printf(arena, "learner:x:%d:\nnogroup:x:65534:\n", user) },
        { "hosts", arena_printf(arena, "127.0.0.1 localhost %s %s.%s\n::1 localhost\n", name, name, bundle->domain) },
        { "nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n" },
    };
    for (size_t i = 0; i < COUNT(files); i++)
        TRY(file_write(arena_printf(arena, "%s/rootfs/etc/%s", bundle->path, files[i][0]), files[i][1], 0644));
    return NULL;
}

struct err *bundle_write(const struct host *host, const struct bundle *bundle)
{
    AUTO(arena) scratch = arena_new();
    TRY(make_folders(scratch, host, bundle->path));
    TRY(copy_links(scratch, bundle->path));
    TRY(write_etc(scratch, host, bundle));
    json_auto_t *config = bundle_config(scratch, host, bundle);
    return file_write(arena_printf(scratch, "%s/config.json", bundle->path), json_print(scratch, config), 0600);
}
