#include "local_executor/cgroups.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/file.h"

static struct err *tell_kernel(const char *path, const char *text)
{
    AUTO_FD fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 ? err_errno("cannot open %s", path) : file_write_all(fd, text, strlen(text));
}

/* An ordinary user may mount only in a user namespace of their own. In this one they keep their ids. */
static struct err *enter_user_namespace(void)
{
    AUTO(arena) scratch = arena_new();
    const char *users = arena_printf(scratch, "%u %u 1", geteuid(), geteuid());
    const char *groups = arena_printf(scratch, "%u %u 1", getegid(), getegid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWCGROUP) != 0)
        return err_errno("cannot make a user namespace");
    TRY(tell_kernel("/proc/self/setgroups", "deny"));
    TRY(tell_kernel("/proc/self/uid_map", users));
    return tell_kernel("/proc/self/gid_map", groups);
}

static struct err *mount_privately(void)
{
    if (geteuid() != 0)
        TRY(enter_user_namespace());
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) != 0 ||
        mount("cgroup2", "/sys/fs/cgroup", "cgroup2", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) != 0)
        return err_errno("cannot mount one");
    return NULL;
}

struct err *cgroups_ensure_mounted(void)
{
    AUTO_BUF mounts = { 0 };
    TRY(file_read("/proc/self/mountinfo", 64 * MIB, &mounts));
    if (strstr(buf_text(&mounts), " - cgroup"))
        return NULL;
    return err_wrap(mount_privately(), "containers need /sys, with a cgroup file system at /sys/fs/cgroup");
}
