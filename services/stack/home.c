#include "stack/home.h"

#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define MOUNT_POINT "/mnt"

enum { PROBE_SECONDS = 30 };

int home_enter(void *context)
{
    const struct home *home = context;
    umask(077);
    if (!home->unprivileged)
        return chdir(home->folder);
    bool failed = unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) ||
                  mount(home->folder, MOUNT_POINT, NULL, MS_BIND | MS_REC, NULL) || chdir(MOUNT_POINT) ||
                  setgroups(0, NULL) || setgid(home->gid) || setuid(home->uid) ||
                  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return failed ? -1 : 0;
}

/* Tried ahead of time, since "Operation not permitted" from the part's own start would explain nothing. */
static struct err *check_entry(struct home *home, const char *user)
{
    struct process_spec probe = { .argv = (const char *[]){ "/bin/true", NULL },
                                  .prepare = home_enter,
                                  .context = home };
    return err_wrap(process_run(probe, PROBE_SECONDS),
                    "cannot run as the user %s with a private " MOUNT_POINT ", for which root needs CAP_SYS_ADMIN and "
                    "no chroot; allow that, or run this as an ordinary user",
                    user);
}

struct err *home_make(const struct state *state, const char *name, const char *user, const char *package,
                      struct home *out)
{
    *out = (struct home){ .folder = state_path(state, "%s", name), .unprivileged = geteuid() == 0 };
    TRY(file_make_folders(out->folder, 0755));
    if (!out->unprivileged)
        return NULL;
    const struct passwd *account = getpwnam(user);
    if (!account)
        return err_new(ERR_NOT_FOUND, "there is no user %s; add it with `apt-get install %s`", user, package);
    out->uid = account->pw_uid;
    out->gid = account->pw_gid;
    return check_entry(out, user);
}

struct err *home_give(const struct home *home, const char *path)
{
    TRY(file_make_folders(path, 0700));
    if (chmod(path, 0700) != 0 || (home->unprivileged && chown(path, home->uid, home->gid) != 0))
        return err_errno("cannot hand over %s", path);
    return NULL;
}
