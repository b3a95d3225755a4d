/* Where a learner finds things, and what it is told: FfDL's paths and variables. Paths are the container's. */
#pragma once

#include "job/runner_protocol.h"

#define LAYOUT_JOB_DIR "/job"
#define LAYOUT_MODEL_DIR "/job/model-code"
#define LAYOUT_LOG_DIR "/job/logs"
#define LAYOUT_LOG_NAME "training-log.txt"

struct layout {
    const char **store_dirs; /* where each store's data goes; NULL for a store that has none */
    const char *data_dir, *result_dir, *checkpoint_dir;
    const char *result_bucket_dir; /* "" unless the results store is a mount_cos, as in FfDL */
    const char **env;              /* NAME=value, sorted */
    size_t n_env;
};

struct layout layout_plan(struct arena *arena, const struct assignment *assignment);
