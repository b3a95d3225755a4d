/* What a container is given so that it can use cards. A `source` is a path of the host, a `place` the container's. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/err.h"

/* The driver's files are gathered here, since the container's /usr and loader cache are the host's, and read-only. */
#define GRANT_LIBRARIES "/opt/ffdl/driver/lib"
#define GRANT_PROGRAMS "/opt/ffdl/driver/bin"

struct grant_device {
    const char *source, *place;
    dev_t number;
};

struct grant_file {
    const char *source, *place;
};

struct grant {
    struct grant_device *devices;
    struct grant_file *files;
    const char **env; /* NAME=value; of two with one name, the later counts */
    size_t n_devices, n_files, n_env;
};

bool grant_has(const struct grant *grant, const char *place);
/* These borrow their texts, and add nothing at a place that is taken. */
void grant_add_file(struct arena *arena, struct grant *grant, const char *source, const char *place);
void grant_add_all(struct arena *arena, struct grant *grant, const struct grant *more);
/* Fails unless `source` is a character device that we may use. */
MUST_USE struct err *grant_add_device(struct arena *arena, struct grant *grant, const char *source, const char *place);
/* Adds the file to `folder` under its own name. */
void grant_gather(struct arena *arena, struct grant *grant, const char *source, const char *folder);

/* The paths in `folder` that fit `pattern`, which may have @(a|b), less links that lead nowhere. NULL ends them. */
const char **grant_find(struct arena *arena, const char *folder, const char *pattern);
const char *grant_folder_of(struct arena *arena, const char *path);
