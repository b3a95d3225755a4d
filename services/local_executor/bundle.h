/* A learner's container as an OCI bundle: a small generated root, with the host's /usr bound into it. */
#pragma once

#include "gpus/grant.h"
#include "job/job.h"
#include "settings/settings.h"

#define BUNDLE_BIN "/opt/ffdl/bin"
#define BUNDLE_HOME "/home/learner"

enum { BUNDLE_USER = 65532, BUNDLE_PROCESSES_MAX = 4096 };

/* What is the same for every container of this machine. */
struct host {
    const char *shim, *learner; /* the programs */
    const char *state_folder;   /* hidden, should it lie in a folder that is bound */
    bool rootless;              /* we are not root: containers get a user namespace, in which our id is 0 */
    bool limits;                /* cgroups can be made */
};

struct bundle {
    const char *path;
    const char *program; /* in the container */
    const char *host_name, *domain;
    const char *cgroup; /* unique on the machine */
    const struct framework *framework;
    struct resources size;
    struct grant grant; /* for its cards */
};

/* Makes the folder and all that runc needs in it. */
MUST_USE struct err *bundle_write(const struct host *host, const struct bundle *bundle);

/* oci.c and seccomp.c */
json_t *bundle_config(struct arena *arena, const struct host *host, const struct bundle *bundle);
json_t *bundle_seccomp(void);
