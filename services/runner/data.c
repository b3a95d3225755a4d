#include "runner/data.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "job/phrases.h"
#include "runner/attempt.h"
#include "tree/tree.h"

#define FILE_OVERHEAD_BYTES (4 * KIB)

bool data_may_be_mounted(const struct attempt *attempt)
{
    const struct manifest *spec = &attempt->assignment.spec;
    for (size_t i = 0; !site_is_pod(&attempt->site) && i < spec->n_stores; i++)
        if (spec->stores[i].type == STORE_MOUNT_COS && spec->stores[i].data.bucket)
            return true;
    return false;
}

static void say(struct attempt *attempt, const char *line)
{
    reporter_say(attempt->reporter, "%s", line);
    buf_printf(&attempt->data.log, "%s\n", text_printable(attempt->arena, line));
}

static struct err *name_set(const struct dataset *set, struct err *err)
{
    return err_wrap(err, "data_stores[%zu].training_data", set->index);
}

static struct err *mount_set(struct attempt *attempt, struct dataset *set, int64_t spare_bytes)
{
    const struct store_config config = attempt_staging_config(attempt, &set->store->connection);
    const char *place = attempt->layout.store_dirs[set->index];
    if (site_is_pod(&attempt->site))
        return err_new(ERR_INVALID, "a job's pod has not the privilege for that");
    if (set->store->type != STORE_MOUNT_COS || config.protocol == STORE_SPEAKS_SWIFT)
        return err_new(ERR_INVALID, "only an S3 store of the type mount_cos is ever mounted");
    AUTO_FD folder = -1;
    TRY(tree_make_folder(attempt->site.root, place, &folder));
    TRY(mount_start(&(struct mount_order){ &config, set->store->data, folder, attempt->site.work, spare_bytes },
                    &set->mount));
    say(attempt, arena_printf(attempt->arena, "Mounted %s, from %s on %s, read-only, since the disk is too small",
                              attempt_describe_files(attempt, set->inventory->objects, set->inventory->bytes),
                              attempt_url(attempt, &set->store->connection, set->store->data), place));
    return NULL;
}

static struct err *survey_set(struct attempt *attempt, struct dataset *set, int64_t spare_bytes)
{
    struct data *data = &attempt->data;
    TRY(attempt_list(attempt, &set->store->connection, set->store->data, &set->inventory));
    int64_t needed = set->inventory->bytes + set->inventory->objects * FILE_OVERHEAD_BYTES;
    int64_t room = data->room_bytes - data->copied_bytes;
    if (needed <= room) {
        data->copied_bytes += needed;
        return NULL;
    }
    return err_wrap(mount_set(attempt, set, spare_bytes),
                    "it needs %s and " PHRASE_DATA_TOO_LARGE " for %s, so free some or name a part of it as "
                    "bucket/prefix; it cannot be mounted instead",
                    text_from_bytes(attempt->arena, needed), text_from_bytes(attempt->arena, room));
}

struct err *data_survey(struct attempt *attempt)
{
    const struct manifest *spec = &attempt->assignment.spec;
    struct data *data = &attempt->data;
    const int64_t free_bytes = file_free_bytes_fd(attempt->site.root);
    const int64_t spare_bytes = MIN(free_bytes / 10, GIB); /* for results and logs */
    data->room_bytes = free_bytes - spare_bytes;
    data->sets = ARENA_NEW(attempt->arena, struct dataset, spec->n_stores);
    for (size_t i = 0; i < spec->n_stores; i++) {
        if (!spec->stores[i].data.bucket)
            continue;
        struct dataset *set = &data->sets[data->count++];
        set->index = i;
        set->store = &spec->stores[i];
        if (set->store->type != STORE_MOUNT_VOLUME)
            TRY(name_set(set, survey_set(attempt, set, spare_bytes)));
    }
    return NULL;
}

/* NULL if there is none, or none that works: the job can do without. It may share the data's disk, so it is filled
 * only if there is room for both. */
static struct cache *open_cache(const struct data *data, bool *fill)
{
    const char *folder = getenv(RUNNER_CACHE_FOLDER), *size = getenv(RUNNER_CACHE_BYTES);
    int64_t capacity;
    struct cache *cache = NULL;
    if (data->copied_bytes == 0 || text_empty(folder) || !size || !text_to_int(size, &capacity) || capacity <= 0)
        return NULL;
    log_err(err_wrap(cache_open(folder, capacity, &cache), "the cache"));
    *fill = MIN(data->copied_bytes, capacity) <= data->room_bytes - data->copied_bytes;
    return cache;
}

static struct err *fetch_set(struct attempt *attempt, struct dataset *set, struct cache *cache, bool fill_cache)
{
    struct arena *arena = attempt->arena;
    const struct store_config config = attempt_staging_config(attempt, &set->store->connection);
    const char *place = attempt->layout.store_dirs[set->index];
    AUTO_FD folder = -1;
    TRY(tree_make_folder(attempt->site.root, place, &folder));
    const char *owner = set->store->connection.endpoint ? attempt->assignment.owner : NULL;
    TRY(fetch_all(&(struct fetch){ &config, set->inventory, folder, cache, fill_cache, &set->tally, owner }));
    say(attempt, arena_printf(arena, "Fetched %s, from %s to %s%s",
                              attempt_describe_files(attempt, set->inventory->objects, set->inventory->bytes),
                              attempt_url(attempt, &set->store->connection, set->store->data), place,
                              set->inventory->objects == 0 ? "; is the data somewhere else?" : ""));
    if (set->tally.cached > 0)
        say(attempt, arena_printf(arena, "Of those, %s, came from this machine's cache",
                                  attempt_describe_files(attempt, set->tally.cached, set->tally.cached_bytes)));
    if (set->tally.changed > 0)
        say(attempt, arena_printf(arena, "Of those, %ld were replaced meanwhile, and are newer than the job's record",
                                  (long)set->tally.changed));
    return NULL;
}

struct err *data_fetch(struct attempt *attempt)
{
    struct data *data = &attempt->data;
    bool fill_cache = false;
    AUTO(cache) cache = open_cache(data, &fill_cache);
    for (struct dataset *set = data->sets; set < data->sets + data->count; set++)
        if (set->inventory && !set->mount)
            TRY(name_set(set, fetch_set(attempt, set, cache, fill_cache)));
    return NULL;
}

void data_unmount(struct data *data)
{
    for (size_t i = data->count; i-- > 0;) {
        AUTO(mount) mount = TAKE(data->sets[i].mount);
    }
}

void data_release(struct data *data)
{
    for (size_t i = 0; i < data->count; i++)
        inventory_cleanup(&data->sets[i].inventory);
    buf_release(&data->log);
}
