#include "outside/prepare.h"

#include <stdlib.h>
#include <string.h>

#include "backup/key.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "db/audit.h"
#include "db/users.h"
#include "settings/settings.h"
#include "signals/signals.h"
#include "vault/password.h"

static const double RETRY_SECONDS = 0.25;

static struct {
    int64_t wait;
    bool key_is_lost;
} given = { .wait = 300 };

const struct flag prepare_flags[] = {
    { "wait", "SECONDS", "How long the database may take to answer (300)", .integer = &given.wait, .max = 86400 },
    { "key-is-lost", NULL, "Accept a secret key that does not open the stored jobs' secrets",
      .on = &given.key_is_lost },
    { 0 },
};

/* libpq gives a failed connection no code, only words. In another language, the wait just runs out. */
static bool is_worth_waiting_out(const struct err *err)
{
    return err_is(err, ERR_UNAVAILABLE) && !strstr(err->message, "password authentication failed");
}

static struct err *migrate_patiently(struct arena *arena, struct db *db)
{
    AUTO_FD stop = -1;
    TRY(signals_watch_stop(&stop)); /* a container's first process is deaf to signals that it does not ask for */
    double deadline = clock_seconds() + (double)given.wait;
    for (const char *told = NULL;;) {
        AUTO(err) err = db_migrate(db);
        if (!is_worth_waiting_out(err))
            return err_is(err, ERR_UNAVAILABLE) ? err_wrap(TAKE(err), "give the password that the database already has")
                                                : TAKE(err);
        if (clock_seconds() >= deadline)
            return err_wrap(TAKE(err), "gave up after %d s", (int)given.wait);
        if (!text_equal(told, err->message))
            log_info("waiting, since %s", told = arena_strdup(arena, err->message));
        if (signals_await_stop(stop, RETRY_SECONDS))
            return err_new(ERR_CANCELLED, "stopped while waiting for the database");
    }
}

static struct err *add_first_admin(struct arena *arena, struct db *db, const char *name)
{
    const char *password = getenv(PREPARE_ADMIN_PASSWORD) ?: "", *hash;
    struct login login;
    TRY(err_wrap(user_name_check(name), PREPARE_ADMIN_NAME));
    TRY(db_user_login(db, arena, name, &login));
    if (login.any_real_user)
        return NULL;
    TRY(err_wrap(password_check_new(password), PREPARE_ADMIN_PASSWORD));
    TRY(password_hash(arena, password, &hash));
    AUTO(err) err = db_user_create(db, name, hash, true);
    if (err_is(err, ERR_CONFLICT)) /* another of us was quicker */
        return NULL;
    TRY(db_audit_command(db, "user add --admin", name, TAKE(err)));
    log_info("added the admin %s", name);
    return NULL;
}

struct err *prepare_run(struct arena *arena, const char *const *arguments)
{
    (void)arguments;
    const char *url, *secret_key, *admin = getenv(PREPARE_ADMIN_NAME);
    TRY(settings_variable(SETTINGS_DATABASE_URL, &url));
    TRY(settings_variable(SETTINGS_SECRET_KEY, &secret_key));
    AUTO(db) db = db_new(url);
    TRY(migrate_patiently(arena, db));
    TRY(err_wrap(given.key_is_lost ? NULL : key_check(db, secret_key, &(int){ 0 }),
                 "set " SETTINGS_SECRET_KEY " as it was, or give those jobs' secrets up with --key-is-lost"));
    TRY(text_empty(admin) ? NULL : add_first_admin(arena, db, admin));
    log_info("the database is ready");
    return NULL;
}
