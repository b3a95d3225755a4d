/* The folder in which PostgreSQL or the store runs, and the user as whom it does. Under root that is its package's
 * user, who cannot pass through the private state folder: the part gets a mount namespace of its own, in which its
 * folder is bound to a place that all can reach. So it must name its files by relative paths. */
#pragma once

#include "stack/state.h"

struct home {
    const char *folder;
    bool unprivileged; /* we are root, and the part is not */
    uid_t uid;
    gid_t gid;
};

/* Makes the folder `name` in the state folder, if need be. `package` is the Debian package that adds `user`. */
MUST_USE struct err *home_make(const struct state *state, const char *name, const char *user, const char *package,
                               struct home *out);
/* Makes a folder that is the part's alone, if need be. */
MUST_USE struct err *home_give(const struct home *home, const char *path);
/* A process_spec's `prepare`, whose context is a struct home. */
int home_enter(void *context);
