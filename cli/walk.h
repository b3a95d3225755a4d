/* A folder of the user's own, as it is to be sent. */
#pragma once

#include <sys/stat.h>

#include "base/arena.h"
#include "base/err.h"

enum { WALK_DEPTH_MAX = 64 };

struct walk {
    struct arena *arena; /* for the paths and names, which outlive the walk */
    bool heeds_ignore_files;
    /* `name` is from the top folder, however the path to that is spelt. */
    struct err *(*visit)(void *context, const char *path, const char *name, const struct stat *status);
    void *context;
};

/* Visits the files and folders in `folder`, by name, each folder before its contents. Links are followed, since their
 * targets will not be there on the server; one that leads nowhere or back up to a folder above it is left out, with a
 * warning. */
MUST_USE struct err *walk_folder(const struct walk *walk, const char *folder);
