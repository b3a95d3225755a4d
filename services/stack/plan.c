#include "stack/plan.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "http_client/http_client.h"
#include "stack/postgres.h"
#include "stack/swift.h"

#define ENVIRONMENT_FILE "run/environment"

enum { SECRET_BYTES = 32 };

/* Made together with the database, whose contents a later replacement would not fit. */
static struct err *keep_secret(const struct state *state, const char *name, const char **secret)
{
    *secret = "";
    TRY(err_ignore(ERR_NOT_FOUND, state_read(state, name, secret)));
    if (**secret)
        return NULL;
    if (postgres_exists(state))
        return err_new(ERR_INVALID, "%s is missing or empty, and the database depends on it; restore it from a backup",
                       state_path(state, "%s", name));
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

/* Our own environment under `settings`, less libpq's variables, which are meant for some other database. */
static const char *const *environment_with(struct arena *arena, const char *const *settings)
{
    const char **variables = NULL;
    size_t count = 0;
    for (const char *const *setting = settings; *setting; setting++)
        *ARENA_PUSH(arena, variables, count) = *setting;
    for (char **variable = environ; *variable; variable++)
        if (!is_set_in(settings, *variable) && !text_starts_with(*variable, "PG"))
            *ARENA_PUSH(arena, variables, count) = *variable;
    *ARENA_PUSH(arena, variables, count) = NULL;
    return variables;
}

static const char *const *server_environment(struct arena *arena, const struct plan *plan, const char *database_url,
                                             const char *secret_key)
{
    const char *const settings[] = {
        arena_printf(arena, SETTINGS_DATABASE_URL "=%s", database_url),
        arena_printf(arena, SETTINGS_SECRET_KEY "=%s", secret_key),
        arena_printf(arena, SETTINGS_API_URL "=%s", plan->api_url),
        arena_printf(arena, SETTINGS_STORE_URL "=%s", plan->store_url),
        SETTINGS_STORE_REGION "=" SWIFT_REGION,
        SETTINGS_STORE_ACCESS_KEY "=" STORE_KEYS_ACCESS,
        arena_printf(arena, SETTINGS_STORE_SECRET_KEY "=%s", plan->store_keys.secret),
        PART_READY_VARIABLE,
        NULL,
    };
    return environment_with(arena, settings);
}

static struct err *plan_servers(const struct state *state, int port, const struct stack_options *options,
                                const char *const *env, struct part_plan parts[PART_COUNT])
{
    struct arena *arena = state->arena;
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return err_errno("cannot find this program through /proc/self/exe");
    const char *config_file = options->config_file;
    const char *program = arena_strdup(arena, self), *config_flag = config_file ? "--config" : NULL;
    struct part_plan server = { .env = env, .stop_signal = SIGTERM, .orphan_signal = SIGKILL };
    parts[PART_MIGRATE] = parts[PART_API] = parts[PART_SCHEDULER] = server;
    parts[PART_MIGRATE].once = true;
    parts[PART_MIGRATE].argv = PART_LIST(arena, program, "migrate");
    parts[PART_API].argv =
        PART_LIST(arena, program, "api", "--port", arena_printf(arena, "%d", port), config_flag, config_file);
    const char *probes = options->scheduler_port ? arena_printf(arena, "--port=%d", options->scheduler_port) : NULL;
    parts[PART_SCHEDULER].argv =
        config_file ? PART_LIST(arena, program, "scheduler", "--state", state->folder, "--config", config_file, probes)
                    : PART_LIST(arena, program, "scheduler", "--state", state->folder, probes);
    return NULL;
}

static struct err *write_env(const struct state *state, const struct plan *plan)
{
    return state_write(state, "env",
                       arena_printf(state->arena,
                                    "export DLAAS_URL=%s\n"
                                    "%s"
                                    "export DLAAS_USERNAME=test-user\n"
                                    "export DLAAS_PASSWORD=test\n"
                                    "%s"
                                    "export AWS_DEFAULT_REGION=" SWIFT_REGION "\n"
                                    "export AWS_ENDPOINT_URL=%s\n",
                                    plan->public_url, plan->ca_export, plan->store_keys.exports, plan->store_url));
}

static void plan_tls(struct arena *arena, const struct tls_settings *tls, int port, struct plan *plan)
{
    plan->public_url = tls->certificate ? arena_printf(arena, "https://%s:%d", tls->name, port) : plan->api_url;
    plan->ca_export =
        tls->authority ? arena_printf(arena, "export " HTTP_API_CA_FILE "=%s\n", text_shell_word(arena, tls->authority))
                       : "";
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

struct err *plan_make(const struct state *state, const struct ports *ports, const struct stack_options *options,
                      struct plan *plan)
{
    struct arena *arena = state->arena;
    plan->api_url = arena_printf(arena, "http://127.0.0.1:%d", ports->api.number);
    plan->store_url = arena_printf(arena, "http://127.0.0.1:%d", ports->store.number);
    plan->log_bytes = options->log_bytes;
    const char *secret_key, *password, *database_url;
    struct settings settings = { 0 };
    TRY(settings_read_file(arena, options->config_file, &settings));
    plan->gateway = settings.gateway;
    plan_tls(arena, &settings.api.tls, ports->api.number, plan);
    TRY(keep_secret(state, PLAN_SECRET_KEY_FILE, &secret_key));
    TRY(keep_secret(state, PLAN_PASSWORD_FILE, &password));
    TRY(postgres_plan(state, password, &plan->parts[PART_INITDB], &plan->parts[PART_POSTGRES], &database_url));
    TRY(store_keys_load(state, &plan->store_keys));
    const struct swift_options swift = { &settings.operating, ports->store.socket, plan->store_keys.secret,
                                         plan->api_url };
    TRY(swift_plan(state, &swift, &plan->parts[PART_STORE]));
    const char *const *env = server_environment(arena, plan, database_url, secret_key);
    TRY(plan_servers(state, ports->api.number, options, env, plan->parts));
    TRY(export_environment(state, env));
    TRY(state_write(state, PLAN_DATABASE_URL_FILE, arena_printf(arena, "%s\n", database_url)));
    return write_env(state, plan);
}
