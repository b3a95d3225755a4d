#include "stack/outside.h"

#include "base/clock.h"
#include "base/file.h"
#include "db/upkeep.h"
#include "monitor/vitals.h"
#include "stack/postgres.h"
#include "stack/swift.h"

#define DATABASE_MARK "outside-database"
#define STORE_MARK "outside-store"

enum { STORE_SECONDS = 15 };

static struct err *find_database(struct arena *arena, const char *url_file, const char **url)
{
    TRY(settings_read_secret(arena, url_file, url));
    AUTO(db) db = db_new(*url);
    return db_server_version(db, &(int){ 0 });
}

static struct err *find_store(struct arena *arena, const struct outside_settings *settings, struct store_config *config)
{
    *config = (struct store_config){ .endpoint = settings->store_url,
                                     .region = settings->region,
                                     .access_key = settings->access_key };
    TRY(settings_read_secret(arena, settings->secret_key_file, &config->secret_key));
    TRY(settings_read_authority(arena, settings->authority_file, config));
    AUTO(store) store = NULL;
    TRY(store_open(config, &store));
    store_set_deadline(store, clock_seconds() + STORE_SECONDS);
    return vitals_try_store(store);
}

struct err *outside_find(struct arena *arena, const struct outside_settings *settings, struct outside *outside)
{
    *outside = (struct outside){ 0 };
    if (settings->database_url_file)
        TRY(err_wrap(find_database(arena, settings->database_url_file, &outside->database_url), "outside.database"));
    return settings->store_url ? err_wrap(find_store(arena, settings, &outside->store), "outside.store") : NULL;
}

bool outside_has_database(const struct state *state)
{
    return state_has(state, DATABASE_MARK);
}

bool outside_has_store(const struct state *state)
{
    return state_has(state, STORE_MARK);
}

static struct err *check_part(const struct state *state, const char *part, bool given, bool marked, bool own)
{
    if (given ? !own : !marked)
        return NULL;
    return err_new(
        ERR_CONFLICT,
        "%s was made with %s %s, and the configuration has %s `outside.%s`; put that back as it was, or move "
        "the platform: make a backup, and restore it into an empty state folder with the new configuration",
        state->folder, given ? "its own" : "an outside", part, given ? "an" : "no", part);
}

struct err *outside_check_fit(const struct state *state, const struct outside_settings *settings)
{
    TRY(check_part(state, "database", settings->database_url_file, outside_has_database(state),
                   postgres_exists(state)));
    return check_part(state, "store", settings->store_url, outside_has_store(state), swift_exists(state));
}

struct err *outside_adopt_folder(const struct state *state)
{
    if (state_is_made(state))
        return state_check_format(state);
    TRY(file_make_folders(state->folder, 0700));
    TRY(state_write(state, DATABASE_MARK, ""));
    TRY(state_write(state, STORE_MARK, ""));
    return state_write_format(state);
}

struct err *outside_mark(const struct state *state, const struct outside *outside)
{
    TRY(outside->database_url && !outside_has_database(state) ? state_write(state, DATABASE_MARK, "") : NULL);
    return outside->store.endpoint && !outside_has_store(state) ? state_write(state, STORE_MARK, "") : NULL;
}
