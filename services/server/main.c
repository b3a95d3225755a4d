/* ffdl-server: the platform, whole or a part at a time. */
#include <stdlib.h>

#include "accounts/accounts.h"
#include "api/api.h"
#include "backup/backup.h"
#include "base/log.h"
#include "db/db.h"
#include "doctor/doctor.h"
#include "gpus/survey.h"
#include "kube_executor/kube_executor.h"
#include "local_executor/local_executor.h"
#include "monitor/curfew.h"
#include "monitor/scheduler_port.h"
#include "outside/prepare.h"
#include "outside/secrets.h"
#include "scheduler/scheduler.h"
#include "stack/lone_store.h"
#include "stack/outside.h"
#include "stack/running.h"
#include "stack/service.h"
#include "stack/stack.h"
#include "verbs/verbs.h"

static struct {
    const char *state, *config, *host;
    int64_t port, scheduler_port;
    bool detach, force, keep_jobs;
} given = { .port = -1 };

static struct err *run_up(struct arena *arena, const char *const *arguments)
{
    (void)arguments;
    struct settings settings = { 0 };
    struct stack_options options = { .settings = &settings,
                                     .scheduler_port = (int)given.scheduler_port,
                                     .port = (int)given.port,
                                     .detach = given.detach };
    TRY(settings_state_folder(arena, given.state, &options.state_folder));
    const char *file = service_config(options.state_folder, given.config);
    AUTO_FREE char *config = file ? realpath(file, NULL) : NULL;
    TRY(service_make_folder(options.state_folder, options.state_folder));
    TRY(service_enter(options.state_folder));
    TRY(settings_read_file(arena, config ?: file, &settings));
    if (file && !config)
        return err_new(ERR_INVALID, "cannot find the file that %s stands for", file);
    log_configure("supervisor", settings.operating.json_logs);
    options.config_file = config;
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    options.program = program;
    return program ? stack_up(&options) : err_errno("cannot find this program through /proc/self/exe");
}

static struct err *enter_state(struct arena *arena, const char **state)
{
    TRY(service_choose(arena, given.state, state));
    return service_enter(*state);
}

static struct err *run_down(struct arena *arena, const char *const *arguments)
{
    (void)arguments;
    const char *state;
    if (given.force && given.keep_jobs)
        return err_new(ERR_INVALID, "--force kills the jobs that --keep-jobs would keep; give one of the two");
    TRY(enter_state(arena, &state));
    return running_stop(state, given.force       ? RUNNING_KILL_JOBS
                               : given.keep_jobs ? RUNNING_KEEP_JOBS
                                                 : RUNNING_STOP_JOBS);
}

static struct err *run_restart(struct arena *arena, const char *const *arguments)
{
    (void)arguments;
    const char *state;
    TRY(enter_state(arena, &state));
    return running_restart(arena, state);
}

static struct err *run_env(struct arena *arena, const char *const *arguments)
{
    (void)arguments;
    const char *state;
    TRY(enter_state(arena, &state));
    return accounts_print_env(arena, state);
}

static struct err *read_settings(struct arena *arena, const char *part, struct settings *settings)
{
    TRY(settings_read_file(arena, given.config, settings));
    log_configure(part, settings->operating.json_logs);
    return settings_read_environment(arena, settings);
}

static struct err *run_api(struct arena *arena, const char *const *arguments)
{
    (void)arguments;
    struct settings settings = { .elsewhere = true };
    TRY(read_settings(arena, "api", &settings));
    int port = stack_port((int)given.port, &settings);
    return api_serve(&settings, given.host ?: settings.api.host, port < 0 ? STACK_DEFAULT_PORT : port);
}

static struct err *open_executor(struct arena *arena, const struct settings *settings, const char *api_url,
                                 struct executor **executor)
{
    if (settings->kubernetes)
        return kube_executor_open(settings, api_url, executor);
    const char *state;
    TRY(settings_state_folder(arena, given.state, &state));
    TRY(outside_adopt_folder(&(struct state){ arena, state }));
    return local_executor_open(settings, state, api_url, executor);
}

static struct err *run_scheduler(struct arena *arena, const char *const *arguments)
{
    (void)arguments;
    struct settings settings = { 0 };
    const char *api_url;
    TRY(read_settings(arena, "scheduler", &settings));
    TRY(settings_variable(SETTINGS_API_URL, &api_url));
    AUTO(executor) executor = NULL;
    TRY(open_executor(arena, &settings, api_url, &executor));
    TRY(curfew_set(CURFEW_SCHEDULER_SECONDS));
    AUTO(scheduler_port) port = NULL;
    TRY(given.port > 0
            ? scheduler_port_open(&settings, executor, given.host ?: SETTINGS_LOOPBACK, (int)given.port, &port)
            : NULL);
    return scheduler_serve(&settings, executor);
}

static struct err *run_store(struct arena *arena, const char *const *arguments)
{
    (void)arguments;
    struct settings settings = { .elsewhere = true };
    const char *state;
    TRY(settings_read_file(arena, given.config, &settings));
    log_configure("store", settings.operating.json_logs);
    TRY(settings_state_folder(arena, given.state, &state));
    return lone_store_serve(&settings, state, given.host ?: SETTINGS_LOOPBACK,
                            given.port < 0 ? LONE_STORE_DEFAULT_PORT : (int)given.port);
}

static struct err *run_migrate(struct arena *arena, const char *const *arguments)
{
    (void)arena, (void)arguments;
    const char *url;
    TRY(settings_variable(SETTINGS_DATABASE_URL, &url));
    AUTO(db) db = db_new(url);
    return db_migrate(db);
}

static struct err *run_gpus(struct arena *arena, const char *const *arguments)
{
    (void)arguments;
    struct settings settings = { 0 };
    TRY(settings_read_file(arena, given.config, &settings));
    AUTO(survey) survey = survey_take(&settings.gpus);
    survey_print(survey);
    return NULL;
}

static struct err *run_routes(struct arena *arena, const char *const *arguments)
{
    (void)arena, (void)arguments;
    api_print_routes();
    return NULL;
}

/* clang-format off */
#define STATE_FLAG { "state", "DIR", "The state folder", .text = &given.state }
#define CONFIG_FLAG { "config", "FILE", "The operator's settings: frameworks, volumes, GPUs and more", .text = &given.config }

static const struct flag up_flags[] = {
    STATE_FLAG,
    { "port", "N", "The API's port; 0 picks free ones", .integer = &given.port, .min = 0, .max = 65535 },
    CONFIG_FLAG,
    { "scheduler-port", "N", "A port for the scheduler's probes and metrics", .integer = &given.scheduler_port, .min = 1, .max = 65535 },
    { "detach", NULL, "Return when it is ready, and leave it running", .on = &given.detach },
    { 0 },
};
static const struct flag down_flags[] = {
    STATE_FLAG,
    { "force", NULL, "Kill running jobs, without waiting for them to save their work", .on = &given.force },
    { "keep-jobs", NULL, "Leave running jobs running, for the next `up` to take over", .on = &given.keep_jobs },
    { 0 },
};
static const struct flag api_flags[] = {
    { "host", "ADDRESS", "Where to listen (127.0.0.1)", .text = &given.host },
    { "port", "N", "The port (8080)", .integer = &given.port, .min = 1, .max = 65535 },
    CONFIG_FLAG,
    { 0 },
};
static const struct flag scheduler_flags[] = {
    STATE_FLAG,
    CONFIG_FLAG,
    { "host", "ADDRESS", "Where to listen for probes (127.0.0.1)", .text = &given.host },
    { "port", "N", "A port for its probes and metrics (none)", .integer = &given.port, .min = 1, .max = 65535 },
    { 0 },
};
static const struct flag store_flags[] = {
    STATE_FLAG,
    CONFIG_FLAG,
    { "host", "ADDRESS", "Where to listen (127.0.0.1)", .text = &given.host },
    { "port", "N", "The port (9000)", .integer = &given.port, .min = 1, .max = 65535 },
    { 0 },
};
static const struct flag state_flags[] = { STATE_FLAG, { 0 } };
static const struct flag gpus_flags[] = { CONFIG_FLAG, { 0 } };

static const struct verb verbs[] = {
    { "up",        "",         "Run the whole platform on this machine",            up_flags,        run_up },
    { "down",      "",         "Stop it; jobs that were running are queued again",  down_flags,      run_down },
    { "restart",   "",         "Take up a new release or configuration; jobs run on", state_flags,   run_restart },
    { "env",       "",         "Print the lines with which a shell uses it",        state_flags,     run_env },
    { "user",      ACCOUNTS_ARGUMENTS, ACCOUNTS_SUMMARY,                            accounts_flags,  accounts_run },
    { "gpus",      "",         "List the GPUs, and what a job would be given",      gpus_flags,      run_gpus },
    { "doctor",    "",         "Check all that the platform needs, and give cures", doctor_flags,    doctor_run },
    { "backup",    "FOLDER",   "Back up a running platform into a new folder",      backup_flags,    backup_run },
    { "restore",   "FOLDER",   "Make a new platform from a backup",                 restore_flags,   restore_run },
    { "api",       "",         "Run only the API, on an outside database and store", api_flags,      run_api },
    { "scheduler", "",         "Run only the scheduler, likewise",                  scheduler_flags, run_scheduler },
    { "store",     "",         "Run only the local store, for such parts",          store_flags,     run_store },
    { "prepare",   "",         PREPARE_SUMMARY,                                     prepare_flags,   prepare_run },
    { "migrate",   "",         "Bring an outside database up to this release",      NULL,            run_migrate },
    { "_routes",   "",         "List the API's routes, and who may call each",      NULL,            run_routes },
    { 0 },
};
/* clang-format on */

int main(int argc, char **argv)
{
    static const struct program program = {
        .name = "ffdl-server",
        .summary = "Runs the ffdl training platform.",
        .epilogue =
            "The state folder is $FFDL_STATE, or else ~/.local/state/ffdl.\n"
            "If root has no platform there, its verbs other than `up` are about the service's, " SERVICE_STATE ".",
        .verbs = verbs,
        .failure = "ffdl-server: ",
    };
    AUTO(err) err = secrets_import();
    if (err) {
        fprintf(stderr, "%s%s\n", program.failure, err->message);
        return EXIT_FAILURE;
    }
    return verbs_main(&program, argc, argv);
}
