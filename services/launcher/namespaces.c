#include "launcher/namespaces.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/file.h"

struct err *namespaces_tell_kernel(const char *path, const char *text)
{
    AUTO_FD fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 ? err_errno("cannot open %s", path) : file_write_all(fd, text, strlen(text));
}

struct err *namespaces_enter_user(unsigned user, unsigned group)
{
    AUTO(arena) scratch = arena_new();
    const char *users = arena_printf(scratch, "%u %u 1", user, geteuid());
    const char *groups = arena_printf(scratch, "%u %u 1", group, getegid());
    if (unshare(CLONE_NEWUSER) != 0)
        return err_errno("cannot make a user namespace");
    TRY(namespaces_tell_kernel("/proc/self/setgroups", "deny"));
    TRY(namespaces_tell_kernel("/proc/self/uid_map", users));
    return namespaces_tell_kernel("/proc/self/gid_map", groups);
}

struct err *namespaces_enter_mount(void)
{
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) != 0)
        return err_errno("cannot make a mount namespace");
    return NULL;
}
