/* A mount_volume's folders. The executor binds them into the container, and the runner moves nothing in or out. */
#pragma once

#include "manifest/manifest.h"

struct volume_bind {
    const char *volume; /* the connection's `path`, on the node */
    const char *folder; /* the container, as a relative path under that; a job may have put links on the way */
    const char *place;  /* where the learner sees it */
    bool results;       /* so it is to be made if it is missing */
};

struct volume_binds {
    struct volume_bind *items;
    size_t count;
};

/* For a store of the type mount_volume that names such a container. */
struct volume_bind volume_bind_data(struct arena *arena, const struct data_store *store);
struct volume_bind volume_bind_results(struct arena *arena, const struct data_store *store);
/* All of a job's, in an order in which none hides an earlier one. */
struct volume_binds volume_binds(struct arena *arena, const struct manifest *spec);
