#include "launcher/volume.h"

#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/text.h"
#include "settings/offer.h"
#include "tree/tree.h"

static struct err *check_apart(struct arena *arena, struct volume_path volume, const char *state_folder)
{
    AUTO_FREE char *root = realpath(volume.root, NULL);
    if (!root)
        return err_errno("cannot find %s", volume.root);
    const char *ours = arena_printf(arena, "%s/", state_folder);
    const char *theirs = arena_printf(arena, "%s/%s%s", root[1] ? root : "", volume.rest, *volume.rest ? "/" : "");
    if (text_starts_with(ours, theirs) || text_starts_with(theirs, ours))
        return err_new(ERR_INVALID, "the platform keeps its own state there; use another folder");
    return NULL;
}

/* As far as files are concerned. */
static void act_as(unsigned user)
{
    setfsgid(user);
    setfsuid(user);
}

static struct err *refuse(unsigned user, const char *action)
{
    AUTO(arena) scratch = arena_new();
    return err_new(ERR_INVALID, "jobs may not %s it; allow that to %s", action,
                   user ? arena_printf(scratch, "the user %u, with chmod or setfacl", user) : "the platform's user");
}

/* The way there is taken as the learner, since a bind would lead it past a folder that is closed to it. */
static struct err *open_or_make(const struct plan *plan, struct volume_path volume, bool make, int *folder)
{
    AUTO_FD root = open(volume.root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return err_errno("cannot open %s", volume.root);
    act_as(plan->user);
    AUTO(err) err = tree_open_folder(root, volume.rest, folder);
    act_as(0);
    if (err_is(err, ERR_INTERNAL))
        return err_wrap(refuse(plan->user, "reach"), "%s", err->message);
    if (!make || !err_is(err, ERR_NOT_FOUND))
        return TAKE(err);
    TRY(tree_make_folder(root, volume.rest, folder));
    return fchown(*folder, plan->user, plan->user) == 0 ? NULL : err_errno("cannot give it to the learner");
}

/* Better to fail now than when the trained model is saved. */
static struct err *check_access(unsigned user, int folder, bool writable)
{
    act_as(user);
    bool allowed = faccessat(folder, ".", (writable ? W_OK : R_OK) | X_OK, AT_EACCESS) == 0;
    act_as(0);
    return allowed ? NULL : refuse(user, writable ? "write to" : "read");
}

struct err *volume_bind(const struct plan *plan, const char *path, bool writable, const char *at)
{
    AUTO(arena) scratch = arena_new();
    AUTO_FD folder = -1;
    struct volume_path volume;
    TRY(offer_find_volume(scratch, &(struct offer){ .volumes = plan->volumes }, path, &volume));
    TRY(check_apart(scratch, volume, plan->state_folder));
    if (plan->user && setgroups(0, NULL) != 0)
        return err_errno("cannot leave root's groups");
    TRY(open_or_make(plan, volume, writable, &folder));
    TRY(check_access(plan->user, folder, writable));
    if (mkdir(at, 0700) != 0 ||
        mount(arena_printf(scratch, "/proc/self/fd/%d", folder), at, NULL, MS_BIND | MS_REC, NULL) != 0)
        return err_errno("cannot bind it");
    return NULL;
}
