#include "job/volumes.h"

#include <stdlib.h>
#include <string.h>

static struct volume_bind bind_under(struct arena *arena, const char *parent, const char *volume,
                                     struct bucket_path container)
{
    char *folder = arena_printf(arena, "%s/%s", container.bucket, container.prefix);
    folder[strlen(folder) - 1] = '\0';
    return (struct volume_bind){ .volume = volume,
                                 .folder = folder,
                                 .place = arena_printf(arena, "%s/%s", parent, folder) };
}

struct volume_bind volume_bind_data(struct arena *arena, const struct data_store *store)
{
    return bind_under(arena, "/mnt/data", store->connection.path, store->data);
}

struct volume_bind volume_bind_results(struct arena *arena, const struct data_store *store)
{
    struct volume_bind bind = bind_under(arena, "/mnt/results", store->connection.path, store->results);
    bind.results = true;
    return bind;
}

static int compare_places(const void *a, const void *b)
{
    return strcmp(((const struct volume_bind *)a)->place, ((const struct volume_bind *)b)->place);
}

struct volume_binds volume_binds(struct arena *arena, const struct manifest *spec)
{
    struct volume_binds binds = { ARENA_NEW(arena, struct volume_bind, 2 * spec->n_stores), 0 };
    for (size_t i = 0; i < spec->n_stores; i++) {
        const struct data_store *store = &spec->stores[i];
        if (store->type == STORE_MOUNT_VOLUME && store->data.bucket)
            binds.items[binds.count++] = volume_bind_data(arena, store);
        if (store->type == STORE_MOUNT_VOLUME && store->results.bucket)
            binds.items[binds.count++] = volume_bind_results(arena, store);
    }
    qsort(binds.items, binds.count, sizeof *binds.items, compare_places);
    return binds;
}
