/* What a user asks for in manifest.yml. docs/manifest.md is the reference. */
#pragma once

#include "quantity/quantity.h"

enum {
    MANIFEST_NAME_MAX = 256, /* bytes, as are the next two */
    MANIFEST_DESCRIPTION_MAX = 16 << 10,
    MANIFEST_COMMAND_MAX = 64 << 10,
    MANIFEST_STORES_MAX = 32,
    MANIFEST_WARNINGS_MAX = 20,
};

enum store_type { STORE_MOUNT_COS, STORE_S3_DATASTORE, STORE_TYPE_COUNT };
extern const char *const store_type_names[STORE_TYPE_COUNT + 1];

/* What a manifest calls a container. */
struct bucket_path {
    const char *bucket; /* NULL if none is named */
    const char *prefix; /* "", or ends with a slash */
};

struct connection {
    const char *endpoint; /* NULL for the platform's own store */
    const char *region, *access_key, *secret_key;
};

struct data_store {
    const char *id;
    enum store_type type;
    struct bucket_path data, results;
    struct connection connection;
};

struct manifest {
    const char *name, *description;
    const char *framework, *framework_version;
    const char *command; /* as it was written */
    int64_t millicpus;   /* of each learner; 0 if left out */
    struct size memory;  /* likewise */
    double gpus;
    const char *gpu_type; /* NULL for any, and if `gpus` is 0 */
    int learners;         /* 0 if left out, which means 1 */
    int grace_seconds;    /* between SIGTERM and SIGKILL */
    struct data_store *stores;
    size_t n_stores;
};

struct manifest_warnings {
    const char **items;
    size_t count;
};

/* ERR_INVALID names the line, the field and the cure. `out` borrows from `root`. */
MUST_USE struct err *manifest_read(struct arena *arena, const struct yml *root, struct manifest *out,
                                   struct manifest_warnings *warnings);
/* The command as bash gets it: on one line, as in FfDL, and so without the comments that would swallow the rest. */
char *manifest_command_line(struct arena *arena, const char *command);
