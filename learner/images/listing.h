/* The images under a folder, at any depth and in the order of their names. Links are followed. An image is a file whose
 * name ends in .png, .jpg or .jpeg, in any case; all else is skipped, and so is all that is hidden. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

struct listed {
    const char *path;
    int32_t label;
};

/* `{ 0 }` is an empty one. */
struct listing {
    struct listed *images;
    size_t count;
    const char **classes; /* the folders directly under a root, which `label` counts */
    size_t n_classes;
    size_t n_unread; /* skipped files whose names show them to be images of other kinds */
    const char *first_unread;
};

/* Adds what is under `root`. If it is `labelled`, an image outside every class's folder is skipped; if not, `root` may
 * itself be an image, of any name. */
MUST_USE struct err *listing_add(struct arena *arena, const char *root, bool labelled, struct listing *listing);
