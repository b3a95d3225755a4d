#include "stack/plan.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "stack/exports.h"
#include "stack/postgres.h"
#include "stack/store_keys.h"
#include "stack/swift.h"

#define PASSWORD_FILE "database-password"
#define ENVIRONMENT_FILE "run/environment"

enum { SECRET_BYTES = 32 };

/* Made together with the database, whose contents a later replacement would not fit. */
static struct err *recall_secret(const struct state *state, const char *name, const char **secret)
{
    *secret = "";
    TRY(err_ignore(ERR_NOT_FOUND, state_read(state, name, secret)));
    if (**secret || !postgres_exists(state))
        return NULL;
    return err_new(ERR_INVALID, "%s is missing or empty, and the database depends on it; restore it from a backup",
                   state_path(state, "%s", name));
}

struct err *plan_check_secrets(const struct state *state)
{
    const char *secret;
    TRY(recall_secret(state, PLAN_SECRET_KEY_FILE, &secret));
    return recall_secret(state, PASSWORD_FILE, &secret);
}

static struct err *keep_secret(const struct state *state, const char *name, const char **secret)
{
    TRY(recall_secret(state, name, secret));
    if (**secret)
        return NULL;
    *secret = state_random(state, SECRET_BYTES);
    return state_write(state, name, arena_printf(state->arena, "%s\n", *secret));
}

static bool is_set_in(const char *const *variables, const char *variable)
{
    for (; *variables; variables++)
        if (strncmp(*variables, variable, strcspn(variable, "=") + 1) == 0)
            return true;
    return false;
}

/* Our own environment under `settings`, less libpq's variables if they are meant for some other database. */
static const char *const *environment_with(struct arena *arena, const char *const *settings, bool own_database)
{
    const char **variables = NULL;
    size_t count = 0;
    for (const char *const *setting = settings; *setting; setting++)
        *ARENA_PUSH(arena, variables, count) = *setting;
    for (char **variable = environ; *variable; variable++)
        if (!is_set_in(settings, *variable) && !(own_database && text_starts_with(*variable, "PG")))
            *ARENA_PUSH(arena, variables, count) = *variable;
    *ARENA_PUSH(arena, variables, count) = NULL;
    return variables;
}

static const char *const *server_environment(const struct state *state, const struct plan *plan, const char *secret_key)
{
    struct arena *arena = state->arena;
    const char *const settings[] = {
        arena_printf(arena, SETTINGS_DATABASE_URL "=%s", plan->database_url),
        arena_printf(arena, SETTINGS_SECRET_KEY "=%s", secret_key),
        arena_printf(arena, SETTINGS_API_URL "=%s", plan->api_url),
        arena_printf(arena, SETTINGS_STORE_URL "=%s", plan->store.endpoint),
        arena_printf(arena, SETTINGS_STORE_REGION "=%s", plan->store.region ?: SWIFT_REGION),
        arena_printf(arena, SETTINGS_STORE_ACCESS_KEY "=%s", plan->store.access_key),
        arena_printf(arena, SETTINGS_STORE_SECRET_KEY "=%s", plan->store.secret_key),
        arena_printf(arena, SETTINGS_STORE_CA_FILE "=%s", plan->store.ca_file ?: ""),
        PART_READY_VARIABLE,
        NULL,
    };
    return environment_with(arena, settings, !outside_has_database(state));
}

static void plan_servers(const struct state *state, int port, const struct stack_options *options,
                         const char *const *env, struct part_plan parts[PART_COUNT])
{
    struct arena *arena = state->arena;
    const char *program = options->program, *config_file = options->config_file;
    struct part_plan server = { .env = env, .stop_signal = SIGTERM, .orphan_signal = SIGKILL };
    parts[PART_MIGRATE] = parts[PART_API] = parts[PART_SCHEDULER] = server;
    parts[PART_MIGRATE].once = true;
    /* An outside database may have been used with another secret key, which only `prepare` would notice. */
    parts[PART_MIGRATE].argv = outside_has_database(state) ? PART_LIST(arena, program, "prepare", "--wait=10")
                                                           : PART_LIST(arena, program, "migrate");
    parts[PART_API].argv = PART_LIST(arena, program, "api", "--port", arena_printf(arena, "%d", port),
                                     config_file ? "--config" : NULL, config_file);
    const char *probes = options->scheduler_port ? arena_printf(arena, "--port=%d", options->scheduler_port) : NULL;
    parts[PART_SCHEDULER].argv =
        config_file ? PART_LIST(arena, program, "scheduler", "--state", state->folder, "--config", config_file, probes)
                    : PART_LIST(arena, program, "scheduler", "--state", state->folder, probes);
}

static struct err *export_environment(const struct state *state, const char *const *env)
{
    AUTO_BUF text = { 0 };
    for (; !text_equal(*env, PART_READY_VARIABLE); env++) /* the last of the settings */
        buf_printf(&text, "%s\n", *env);
    return state_write(state, ENVIRONMENT_FILE, buf_text(&text));
}

struct err *plan_import_environment(const struct state *state)
{
    AUTO_BUF text = { 0 };
    TRY(file_read(state_path(state, ENVIRONMENT_FILE), MIB, &text));
    for (char *rest = text.data, *value; (value = strsep(&rest, "\n"));) {
        const char *name = strsep(&value, "=");
        if (value)
            setenv(name, value, true);
    }
    return NULL;
}

static struct err *plan_database(const struct state *state, struct plan *plan, const char **secret_key)
{
    const char *password;
    TRY(keep_secret(state, PLAN_SECRET_KEY_FILE, secret_key));
    if (plan->database_url) {
        *secret_key = text_empty(getenv(SETTINGS_SECRET_KEY)) ? *secret_key : getenv(SETTINGS_SECRET_KEY);
        return NULL;
    }
    TRY(keep_secret(state, PASSWORD_FILE, &password));
    return postgres_plan(state, password, &plan->parts[PART_INITDB], &plan->parts[PART_POSTGRES], &plan->database_url);
}

static struct err *plan_store(const struct state *state, const struct port *port, const struct settings *settings,
                              struct plan *plan)
{
    if (plan->store.endpoint)
        return NULL;
    plan->store.endpoint = arena_printf(state->arena, "http://" SETTINGS_LOOPBACK ":%d", port->number);
    plan->store.access_key = STORE_KEYS_ACCESS;
    TRY(store_keys_load(state, &plan->store.secret_key));
    const struct swift_options swift = { &settings->operating, port->socket, plan->store.secret_key, plan->api_url };
    return swift_plan(state, &swift, &plan->parts[PART_STORE]);
}

struct err *plan_make(const struct state *state, const struct ports *ports, const struct stack_options *options,
                      const struct outside *outside, struct plan *plan)
{
    struct arena *arena = state->arena;
    const struct tls_settings *tls = &options->settings->api.tls;
    const char *secret_key;
    *plan = (struct plan){ .database_url = outside->database_url, .store = outside->store };
    plan->api_url = arena_printf(arena, "http://" SETTINGS_LOOPBACK ":%d", ports->api.number);
    plan->public_url =
        tls->certificate ? arena_printf(arena, "https://%s:%d", tls->name, ports->api.number) : plan->api_url;
    TRY(outside_mark(state, outside));
    TRY(plan_database(state, plan, &secret_key));
    TRY(plan_store(state, &ports->store, options->settings, plan));
    const char *const *env = server_environment(state, plan, secret_key);
    if (options->program)
        plan_servers(state, ports->api.number, options, env, plan->parts);
    TRY(export_environment(state, env));
    TRY(state_write(state, PLAN_DATABASE_URL_FILE, arena_printf(arena, "%s\n", plan->database_url)));
    return exports_write(state, plan->public_url, tls->authority, &plan->store);
}
