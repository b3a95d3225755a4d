#include "runner/attempt.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "shim/protocol.h"
#include "tree/tree.h"

enum { PUBLISH_PATIENCE_SECONDS = 1800 }; /* for each request: the results of a long run are worth a long wait */

struct err *attempt_scratch_file(const struct attempt *attempt, int *fd)
{
    TRY(tree_create_file(attempt->work, "scratch", 0600, fd));
    unlinkat(attempt->work, "scratch", 0);
    return NULL;
}

static struct job_change interruption(void)
{
    return (struct job_change){ .event = ON_INTERRUPT, .reason = "the platform was stopped, so it is queued again" };
}

/* Takes over `err`, unless it is NULL: tells the log, and makes it the verdict. */
static bool failed(struct attempt *attempt, struct err *err, const char *error_code, struct job_change *verdict)
{
    AUTO(err) owned = err;
    if (err_is(err, ERR_CANCELLED)) {
        reporter_say(attempt->reporter, "Stopped before the command had started.");
        *verdict = interruption();
    } else if (err) {
        reporter_say(attempt->reporter, "Failed: %s", err->message);
        verdict->event = ON_FAIL;
        verdict->error_code = error_code;
        verdict->reason = text_printable(attempt->arena, arena_printf(attempt->arena, "%.2000s", err->message));
    }
    return err;
}

static bool stage(struct attempt *attempt, struct job_change *verdict)
{
    AUTO_FD zip = -1;
    return !failed(attempt, stage_folders(attempt), JOB_ERROR_LAUNCH, verdict) &&
           !failed(attempt, stage_zip(attempt, &zip), JOB_ERROR_CODE, verdict) &&
           !failed(attempt, stage_results(attempt, zip), JOB_ERROR_RESULTS, verdict) &&
           !failed(attempt, stage_code(attempt, zip), JOB_ERROR_CODE, verdict) &&
           !failed(attempt, stage_data(attempt), JOB_ERROR_DATA, verdict) &&
           !failed(attempt, prepare_command(attempt), JOB_ERROR_LAUNCH, verdict);
}

static struct job_change judge(struct attempt *attempt, const struct command_end *end)
{
    const struct size memory = attempt->assignment.spec.memory;
    const char *reason = arena_printf(attempt->arena, "the command exited with code %d", end->exit_code);
    if (end->killed)
        reporter_say(attempt->reporter, "The grace period is over, and the command was killed.");
    reporter_say(attempt->reporter, "The command exited with code %d.", end->exit_code);
    if (end->out_of_memory) {
        const char *remark = arena_printf(
            attempt->arena, "learner %d ran out of memory at its limit of %g%s; raise `memory` in the manifest",
            attempt->assignment.learner_number, memory.value, size_unit_names[memory.unit]);
        reporter_say(attempt->reporter, "A process was killed: %s.", remark);
        reason = remark;
    }
    struct job_change verdict = { .event = ON_SUCCEED };
    if (end->stopped) /* a script may well exit with 0 on SIGTERM, its work undone */
        verdict = interruption();
    else if (end->exit_code != 0)
        verdict = (struct job_change){ .event = ON_FAIL, .error_code = JOB_ERROR_COMMAND, .reason = reason };
    verdict.exited = true;
    verdict.exit_code = end->exit_code;
    return verdict;
}

static struct job_change stage_and_run(struct attempt *attempt, const char *const *container_argv)
{
    struct job_change verdict = { 0 };
    struct command_end end;
    AUTO(container) container = NULL;
    if (failed(attempt, container_start(attempt->work, container_argv, &container), JOB_ERROR_LAUNCH, &verdict) ||
        !stage(attempt, &verdict) ||
        failed(attempt,
               container_run(container, &attempt->layout, attempt->assignment.spec.grace_seconds, attempt->stop->fd,
                             attempt->reporter, &end),
               JOB_ERROR_LOST, &verdict))
        return verdict;
    return judge(attempt, &end);
}

/* The first cause of a failure stays the verdict. */
static void note_unstored(struct attempt *attempt, struct err *err, struct job_change *verdict)
{
    struct job_change unused = { 0 };
    failed(attempt, err_wrap(err, "the results were not all stored"),
           verdict->event == ON_INTERRUPT ? JOB_ERROR_RESULTS_AFTER_HALT : JOB_ERROR_RESULTS,
           verdict->event == ON_FAIL ? &unused : verdict);
}

static struct err *publish(struct attempt *attempt, struct job_change *verdict)
{
    /* The API's answer to this also shows that the attempt is still the live one. */
    reporter_post(attempt->reporter, ON_STORE);
    TRY(reporter_flush(attempt->reporter));
    struct store_config config = job_store_config(&attempt->results.connection, &attempt->assignment.platform_store);
    config.patience_seconds = PUBLISH_PATIENCE_SECONDS;
    AUTO(store) store = NULL;
    TRY(store_open(&config, &store));
    struct err *err = verdict->exited ? publish_files(attempt, store) : NULL;
    bool store_is_away = err_is(err, ERR_UNAVAILABLE);
    note_unstored(attempt, err, verdict);
    if (!store_is_away)
        note_unstored(attempt, publish_log(attempt, store), verdict);
    return NULL;
}

static struct err *read_assignment(struct attempt *attempt)
{
    json_auto_t *answer = NULL;
    TRY(link_ask(attempt->link, RUNNER_ROUTE_ASSIGNMENT, NULL, &answer));
    TRY(assignment_from_json(attempt->arena, answer, &attempt->assignment));
    attempt->layout = layout_plan(attempt->arena, &attempt->assignment);
    attempt->results = job_results(attempt->arena, attempt->assignment.job_id, &attempt->assignment.spec);
    return NULL;
}

static struct err *conduct(struct attempt *attempt, const char *const *container_argv)
{
    struct job_change verdict = { 0 };
    reporter_post(attempt->reporter, ON_STAGE);
    if (!failed(attempt, read_assignment(attempt), JOB_ERROR_LAUNCH, &verdict))
        verdict = stage_and_run(attempt, container_argv);
    if (attempt->results_writable)
        TRY(publish(attempt, &verdict));
    TRY(reporter_flush(attempt->reporter));
    return link_report(attempt->link, &verdict);
}

struct err *attempt_run(const char *work_folder, const char *const *container_argv, const char *api_url,
                        const char *token, const struct stop *stop)
{
    AUTO_FD work = open(work_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (work < 0)
        return err_errno("cannot open %s", work_folder);
    AUTO_FD root = -1;
    TRY(tree_open_folder(work, WORK_ROOT, &root));
    AUTO(arena) arena = arena_new();
    AUTO(link) link = link_new(api_url, token);
    struct attempt attempt = { .arena = arena, .work = work, .root = root, .stop = stop, .link = link };
    int spool = -1;
    TRY(attempt_scratch_file(&attempt, &spool));
    AUTO(reporter) reporter = reporter_start(link_new(api_url, token), spool);
    attempt.reporter = reporter;
    return conduct(&attempt, container_argv);
}
