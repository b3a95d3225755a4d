/* What is the same for every learner of this machine: where things are, and what its containers can have. */
#pragma once

#include "job/job.h"
#include "settings/settings.h"

struct host {
    const struct settings *settings;
    const char *runner, *launcher, *shim, *learner; /* the programs */
    const char *state_folder;                       /* hidden, should it lie in a folder that is bound */
    const char *work, *cache, *logs, *runner_log;   /* in that */
    struct resources size;                          /* what jobs may use, but for cards */
    bool rootless; /* we are not root: containers get a user namespace, in which our id is 0 */
    bool limits;   /* cgroups can be made */
    bool outbound; /* jobs can and may reach other machines */
};

/* Makes the folders, finds the programs, and tries containers. Borrows `settings`. */
MUST_USE struct err *host_examine(struct arena *arena, const struct settings *settings, const char *state_folder,
                                  struct host *host);
/* The settings' offer, with the obstacles that this machine has. */
struct offer host_offer(struct arena *arena, const struct host *host);
