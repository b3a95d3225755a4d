/* Where a runner stands: on one machine, as the parent of its learner's container; or in a pod, beside it. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

struct site {
    int work;
    int root; /* the folder that the container's /job and /mnt are in; nothing in it is to be trusted */
    const char *const *launcher; /* the command that runs the container; NULL in a pod, where the kubelet does */
    const char *namespace;
    bool shares_root; /* with the other learners of its attempt, if there are any */
};

static inline bool site_is_pod(const struct site *site)
{
    return !site->launcher;
}

/* Borrows `launcher`. */
MUST_USE struct err *site_open_on_machine(const char *work_folder, const char *const *launcher, struct site *site);
/* As shim/pod.h has it. */
MUST_USE struct err *site_open_in_pod(struct site *site);
