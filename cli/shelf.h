/* Named files on the server: a job's results, or a bucket. A folder is only the start that some names share. */
#pragma once

#include "cli/batch.h"

struct shelf {
    struct arena *arena;
    struct client *client;
    const char *route;    /* of the listing, with each file's under it */
    const char *list_key; /* what the listing calls its array */
};

const char *shelf_route(const struct shelf *shelf, const char *name);
/* Prints the files whose names start with `prefix`. */
MUST_USE struct err *shelf_print(const struct shelf *shelf, const char *prefix);

/* Appends to `files` the file of exactly this name, or else all that is in that folder, as they are listed.
 * `*folder` is then NULL, or the start of their names. ERR_INVALID if there is neither. */
MUST_USE struct err *shelf_find(const struct shelf *shelf, const char *name, json_t *files, const char **folder);
/* Adds a download of the one file to `path`. */
void shelf_fetch_as(const struct shelf *shelf, const json_t *file, const char *path, struct batch *batch);
/* Adds downloads into the batch's folder, each under its name less the first `skip` bytes. A name that would lead out
 * of the folder, or to the place of another file, is added as a failure. */
void shelf_fetch_into(const struct shelf *shelf, const json_t *files, size_t skip, struct batch *batch);
