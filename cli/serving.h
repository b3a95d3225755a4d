/* The verbs about deployments, and the flags that only they have. */
#pragma once

#include "cli/commands.h"

struct serving_flags {
    const char *name, *path, *cpus, *memory, *image;
    int64_t replicas; /* or -1 */
    bool seldon, allow_unknown;
    const char *prompt, *length, *temperature, *seed;
};

extern struct serving_flags serving_flags;

command cli_serve, cli_predict;
command cli_deployments_list, cli_deployments_show, cli_deployments_scale, cli_deployments_logs, cli_deployments_remove;
command cli_deployments_token, cli_deployments_revoke;

/* deployments.c */
/* "/v1/deployments/<name><rest>" */
const char *deployment_path(struct arena *arena, const char *name, const char *rest);
/* Of the API's JSON of one: "UPDATING, with 2 of 2 replicas ready: waiting for ..." */
const char *deployment_summary(struct arena *arena, const json_t *view);
