#include "local_executor/cgroups.h"

#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/file.h"
#include "launcher/namespaces.h"

/* An ordinary user may mount only in a user namespace of their own. In this one they keep their ids. */
static struct err *mount_privately(void)
{
    if (geteuid() != 0) {
        TRY(namespaces_enter_user(geteuid(), getegid()));
        if (unshare(CLONE_NEWCGROUP) != 0)
            return err_errno("cannot make a cgroup namespace");
    }
    TRY(namespaces_enter_mount());
    if (mount("cgroup2", "/sys/fs/cgroup", "cgroup2", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) != 0)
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
