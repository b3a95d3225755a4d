/* Nothing is written until all of the backup has been checked. The objects go first and the database last, in one
 * transaction, so a restore into an outside database that is cut short can simply be run again. */
#include "backup/backup.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "backup/dump.h"
#include "backup/objects.h"
#include "base/file.h"
#include "base/text.h"
#include "db/audit.h"
#include "db/moves.h"
#include "db/schedule.h"
#include "db/upkeep.h"
#include "settings/settings.h"
#include "stack/rebuild.h"
#include "stack/running.h"
#include "stack/service.h"

enum { STORE_PATIENCE_SECONDS = 30 };

static struct {
    const char *state, *config;
    bool check;
} given;

const struct flag restore_flags[] = {
    { "state", "DIR", "The state folder to make", .text = &given.state },
    { "config", "FILE", "The settings that `up` will have, if they name an outside database or store",
      .text = &given.config },
    { "check", NULL, "Only check that the backup is whole", .on = &given.check },
    { 0 },
};

struct restoring {
    struct parcel parcel;
    const char *secret_key;
    int64_t kept, requeued;
};

static struct err *check_database(const char *url)
{
    AUTO(db) db = db_new(url);
    bool empty = false;
    TRY(db_is_empty(db, &empty));
    if (empty)
        return NULL;
    return err_new(ERR_CONFLICT,
                   "the database has tables, and a restore overwrites nothing; name a new one, and do not migrate it");
}

static struct err *check_target(const struct restoring *restoring, const struct settings *settings)
{
    TRY(check_database(settings->database_url));
    if (!text_equal(settings->secret_key, restoring->secret_key))
        return err_new(ERR_INVALID, SETTINGS_SECRET_KEY " is not the backup's; set it to the text of %s/" PARCEL_KEY,
                       restoring->parcel.folder);
    return NULL;
}

/* As when the platform is stopped, which uses up none of a job's retries. */
static struct err *requeue(struct restoring *restoring, struct db *db)
{
    const struct job_change change = { .event = ON_INTERRUPT,
                                       .reason = "the platform was restored from a backup, so it is queued again" };
    struct booking *bookings = NULL;
    size_t count = 0;
    TRY(db_bookings(db, restoring->parcel.arena, &bookings, &count));
    for (size_t i = 0; i < count; i++) {
        if (bookings[i].learner.number != 1)
            continue;
        TRY(db_job_apply(db, bookings[i].job_id, &change));
        restoring->requeued += !bookings[i].halt_requested;
    }
    return NULL;
}

static struct err *fill(void *context)
{
    struct restoring *restoring = context;
    const struct parcel *parcel = &restoring->parcel;
    struct settings settings = { 0 };
    const char *pg_restore = NULL;
    TRY(settings_read_environment(parcel->arena, &settings));
    settings.store.patience_seconds = STORE_PATIENCE_SECONDS;
    AUTO(db) db = db_new(settings.database_url);
    AUTO(store) store = NULL;
    TRY(check_target(restoring, &settings));
    TRY(dump_find_program(parcel->arena, db, "pg_restore", &pg_restore));
    TRY(store_open(&settings.store, &store));
    TRY(objects_restore(store, parcel, &restoring->kept));
    TRY(dump_restore(pg_restore, settings.database_url, parcel_path(parcel, parcel->arena, PARCEL_DUMP)));
    TRY(err_wrap(db_migrate(db) ?: db_start_afresh(db) ?: requeue(restoring, db),
                 "the database is filled, but not fit to use; restore into a new one"));
    return db_audit_command(db, "restore", parcel->taken_at, NULL);
}

static struct err *open_backup(struct arena *arena, const char *folder, struct parcel *parcel)
{
    TRY(parcel_open(arena, folder, parcel));
    if (parcel->schema <= db_schema_latest())
        return NULL;
    return err_new(ERR_INVALID,
                   "%s was made by a newer ffdl (its database is at version %" PRId64 ", and this one knows %" PRId64
                   "); use that release",
                   folder, parcel->schema, db_schema_latest());
}

/* Gives a NULL `state` for outside parts with no state folder. */
static struct err *choose_target(struct arena *arena, const char *backup, const char **state, struct settings *settings)
{
    TRY(running_choose(arena, given.state, state));
    if (!*state)
        return NULL;
    const char *config = service_config(*state, given.config);
    TRY(settings_make_absolute(arena, &config));
    TRY(service_make_folder(*state, *state));
    TRY(service_enter(*state));
    TRY(service_check_reach(*state, backup, R_OK | X_OK));
    TRY(settings_read_file(arena, config, settings));
    return rebuild_check_vacant(*state);
}

struct err *restore_run(struct arena *arena, const char *const *arguments)
{
    struct restoring restoring = { 0 };
    struct settings settings = { .elsewhere = true };
    const struct parcel *parcel = &restoring.parcel;
    const char *state = NULL, *backup = arguments[0];
    TRY(settings_make_absolute(arena, &backup));
    TRY(given.check ? NULL : choose_target(arena, backup, &state, &settings));
    TRY(open_backup(arena, backup, &restoring.parcel));
    const char *contents = arena_printf(arena, "the database of %s, and %" PRId64 " objects (%s)", parcel->taken_at,
                                        parcel->objects, text_from_bytes(arena, parcel->bytes));
    if (given.check) {
        printf("%s is whole: %s.\n", parcel->folder, contents);
        return NULL;
    }
    AUTO_BUF key = { 0 };
    TRY(file_read(parcel_path(parcel, arena, PARCEL_KEY), MIB, &key));
    restoring.secret_key = buf_text(&key);
    const struct rebuilding rebuilding = { &settings, restoring.secret_key, check_database, fill, &restoring };
    TRY(state ? rebuild_run(state, &rebuilding) : fill(&restoring));
    printf("Restored %s.\n", contents);
    if (restoring.kept)
        printf("The store already had %" PRId64 " of the objects.\n", restoring.kept);
    if (restoring.requeued)
        printf("Jobs that were running, and are queued again: %" PRId64 ".\n", restoring.requeued);
    if (!state)
        printf("Start the API and the scheduler.\n");
    else if (service_config(state, NULL))
        printf("Start it with `systemctl start ffdl`.\n");
    else
        printf("Start it with `ffdl-server up`, on the same --state.\n");
    return NULL;
}
