/* The database is dumped first, and the objects that it names are copied afterwards. Meanwhile a lock keeps the
 * platform from deleting any, so the copy has all that the dump needs. */
#include "backup/backup.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "backup/dump.h"
#include "backup/key.h"
#include "backup/objects.h"
#include "base/file.h"
#include "base/text.h"
#include "db/audit.h"
#include "db/upkeep.h"
#include "settings/settings.h"
#include "stack/outside.h"
#include "stack/running.h"
#include "stack/service.h"

enum { STORE_PATIENCE_SECONDS = 30 };

static struct {
    const char *state;
    bool all_buckets;
} given;

const struct flag backup_flags[] = {
    { "state", "DIR", "The state folder", .text = &given.state },
    { "all-buckets", NULL, "Copy all of an outside store, as is done with the local one", .on = &given.all_buckets },
    { 0 },
};

struct source {
    struct settings settings;
    struct db *db;
    struct store *store;
    const char *pg_dump;
    bool whole; /* the store is ours alone, so all of it is copied */
};

static struct err *choose_buckets(const struct source *source, struct parcel *parcel)
{
    struct store_names names = { 0 };
    if (source->whole)
        TRY(store_buckets(source->store, parcel->arena, &names));
    parcel->buckets = ARENA_NEW(parcel->arena, const char *, names.count + 2);
    parcel->buckets[0] = JOB_SYSTEM_BUCKET;
    for (size_t i = 0, count = 1; i < names.count; i++)
        if (!text_equal(names.items[i], JOB_SYSTEM_BUCKET))
            parcel->buckets[count++] = names.items[i];
    return NULL;
}

static const char *time_now(struct arena *arena)
{
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){ time(NULL) }, &(struct tm){ 0 }));
    return arena_strdup(arena, text);
}

static struct err *fill(const struct source *source, struct parcel *parcel)
{
    AUTO_FD dump = -1;
    bool undisturbed = false;
    TRY(db_backup_begin(source->db));
    parcel->taken_at = time_now(parcel->arena);
    TRY(db_schema_version(source->db, &parcel->schema));
    TRY(parcel_create(parcel, PARCEL_DUMP, &dump));
    TRY(dump_take(source->pg_dump, source->settings.database_url, dump));
    TRY(choose_buckets(source, parcel));
    TRY(objects_save(source->store, parcel));
    /* Asked over the connection that holds the lock, so it fails if that was ever lost. */
    TRY(err_wrap(db_backup_is_running(source->db, &undisturbed), "objects may have been deleted meanwhile"));
    TRY(file_write(parcel_path(parcel, parcel->arena, PARCEL_KEY), source->settings.secret_key, 0600));
    return parcel_finish(parcel);
}

static struct err *take(struct arena *arena, struct source *source, const char *folder)
{
    struct parcel parcel;
    TRY(dump_find_program(arena, source->db, "pg_dump", &source->pg_dump));
    TRY(parcel_begin(arena, folder, &parcel));
    struct err *err = fill(source, &parcel);
    if (err) {
        parcel_abandon(&parcel);
        return err_wrap(err, "no backup was made");
    }
    printf("Backed up the database, the secret key and %" PRId64 " objects (%s) to %s.\n"
           "It holds every secret of the platform; keep it as safe as they are.\n",
           parcel.objects, text_from_bytes(arena, parcel.bytes), folder);
    if (!source->whole)
        printf("Of the store, it has only " JOB_SYSTEM_BUCKET
               ": data and results are for the store's own backups, or for --all-buckets.\n");
    return NULL;
}

struct err *backup_run(struct arena *arena, const char *const *arguments)
{
    const char *state_folder, *folder = arguments[0];
    struct state state;
    struct source source = { 0 };
    TRY(running_choose(arena, given.state, &state_folder));
    TRY(settings_make_absolute(arena, &folder));
    TRY(service_make_folder(state_folder, folder));
    TRY(service_enter(state_folder));
    TRY(service_check_reach(state_folder, folder, W_OK | X_OK));
    TRY(state_folder ? running_join(arena, state_folder, &state) : NULL);
    TRY(settings_read_environment(arena, &source.settings));
    source.settings.store.patience_seconds = STORE_PATIENCE_SECONDS;
    source.whole = (state_folder && !outside_has_store(&state)) || given.all_buckets;
    AUTO(store) store = NULL;
    TRY(store_open(&source.settings.store, &store));
    AUTO(db) db = source.db = db_new(source.settings.database_url);
    source.store = store;
    /* A backup is also wanted just before a migration, when this release can read none of the tables. */
    AUTO(err) other_release = db_check_schema(db);
    if (err_is(other_release, ERR_CONFLICT))
        return take(arena, &source, folder);
    TRY(TAKE(other_release));
    int tried;
    TRY(err_wrap(key_check(db, source.settings.secret_key, &tried), "set " SETTINGS_SECRET_KEY " as the API has it"));
    return db_audit_command(db, "backup", NULL, take(arena, &source, folder));
}
