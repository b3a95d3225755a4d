/* How runc is run on this machine. */
#pragma once

#include "local_executor/bundle.h"

/* A warning, which the doctor looks for among those of a running platform. */
#define RUNC_WITHOUT_LIMITS \
    "jobs will run isolated but without CPU and memory limits, since no cgroup can be made for them"

/* The command that runs the slot's container. */
const char **runc_command(struct arena *arena, const struct host *host, const struct slot *slot);
/* Sets `rootless`, `limits` and `outbound` by trying containers. */
MUST_USE struct err *runc_choose_isolation(struct host *host);
