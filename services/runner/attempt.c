#include "runner/attempt.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "runner/metrics.h"
#include "runner/preview.h"
#include "runner/publish.h"
#include "shim/protocol.h"
#include "tree/tree.h"

enum { PUBLISH_PATIENCE_SECONDS = 1800 }; /* for each request: the results of a long run are worth a long wait */
/* The platform's store is being started again; one of the user's that does not answer is more likely a typo. */
enum { PLATFORM_PATIENCE_SECONDS = 300, OUTSIDE_PATIENCE_SECONDS = 10 };

struct err *attempt_scratch_file(const struct attempt *attempt, int *fd)
{
    char name[32];
    snprintf(name, sizeof name, "scratch-%d", gettid());
    TRY(tree_create_file(attempt->work, name, 0600, fd));
    unlinkat(attempt->work, name, 0);
    return NULL;
}

struct store_config attempt_store_config(const struct attempt *attempt, const struct connection *connection,
                                         double patience_seconds)
{
    const struct assignment *assignment = &attempt->assignment;
    struct store_config config = job_store_config(connection, &assignment->platform_store, &assignment->guard);
    config.patience_seconds = patience_seconds;
    return config;
}

struct store_config attempt_staging_config(const struct attempt *attempt, const struct connection *connection)
{
    struct store_config config = attempt_store_config(
        attempt, connection, connection->endpoint ? OUTSIDE_PATIENCE_SECONDS : PLATFORM_PATIENCE_SECONDS);
    config.cancel = &attempt->stop->asked;
    return config;
}

struct err *attempt_list(const struct attempt *attempt, const struct connection *connection,
                         struct bucket_path container, struct inventory **out)
{
    const struct store_config config = attempt_staging_config(attempt, connection);
    int spool = -1;
    TRY(attempt_scratch_file(attempt, &spool));
    return inventory_take(&config, container, spool, out);
}

const char *attempt_url(struct attempt *attempt, const struct connection *connection, struct bucket_path container)
{
    return arena_printf(attempt->arena, "%s://%s/%s", connection->swift ? "swift" : "s3", container.bucket,
                        container.prefix);
}

static struct job_change interruption(void)
{
    return (struct job_change){ .event = ON_INTERRUPT, .reason = "the platform was stopped, so it is queued again" };
}

/* Tells the log of `err`, and gives it as a reason for the job's owner. */
static const char *explain(struct attempt *attempt, const struct err *err)
{
    reporter_say(attempt->reporter, "Failed: %s", err->message);
    return text_printable(attempt->arena, arena_printf(attempt->arena, "%.2000s", err->message));
}

static struct job_change judge_error(struct attempt *attempt, const struct err *err, const char *error_code)
{
    if (err->kind != ERR_CANCELLED)
        return (struct job_change){ .event = ON_FAIL, .error_code = error_code, .reason = explain(attempt, err) };
    reporter_say(attempt->reporter, "Stopped before the command had started.");
    return interruption();
}

static struct job_change judge_end(struct attempt *attempt, const struct command_end *end)
{
    const struct size memory = attempt->assignment.spec.memory;
    const char *reason = arena_printf(attempt->arena, "the command exited with code %d", end->exit_code);
    if (end->killed)
        reporter_say(attempt->reporter, "The grace period is over, and the command was killed.");
    reporter_say(attempt->reporter, "The command exited with code %d.", end->exit_code);
    if (end->abandoned)
        reporter_say(attempt->reporter, "What it left running was killed; to let that finish, end it with `wait`.");
    if (end->out_of_memory) {
        reason = arena_printf(attempt->arena,
                              "learner %d ran out of memory at its limit of %g%s; raise `memory` in the manifest",
                              attempt->assignment.learner_number, memory.value, size_unit_names[memory.unit]);
        reporter_say(attempt->reporter, "A process was killed: %s.", reason);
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

/* It starts while the job is staged, and as early as it can: but not before what it is to see has been mounted. */
static struct err *start_container(struct attempt *attempt)
{
    return attempt->container ? NULL
                              : container_start(attempt->work, attempt->container_argv, &attempt->assignment.spec,
                                                &attempt->container);
}

static struct err *start_container_early(struct attempt *attempt)
{
    return data_may_be_mounted(&attempt->assignment.spec) ? NULL : start_container(attempt);
}

static struct err *await_container(struct attempt *attempt)
{
    TRY(container_await(attempt->container, attempt->stop->fd, attempt->reporter));
    attempt->image_id = arena_strdup(attempt->arena, container_image_id(attempt->container));
    return NULL;
}

static struct err *run_command(struct attempt *attempt, struct command_end *end)
{
    AUTO(preview) preview = preview_start(attempt);
    AUTO(metrics) metrics = metrics_start(attempt);
    return container_run(attempt->container, &attempt->layout, attempt->assignment.spec.grace_seconds,
                         attempt->stop->fd, attempt->reporter, end);
}

static struct job_change stage_and_run(struct attempt *attempt)
{
    static const struct {
        struct err *(*run)(struct attempt *);
        const char *error_code;
    } steps[] = {
        { start_container_early, JOB_ERROR_LAUNCH },
        { stage_folders, JOB_ERROR_LAUNCH },
        { stage_zip, JOB_ERROR_CODE },
        { stage_results, JOB_ERROR_RESULTS },
        { data_survey, JOB_ERROR_DATA },
        { start_container, JOB_ERROR_LAUNCH },
        { stage_code, JOB_ERROR_CODE },
        { data_fetch, JOB_ERROR_DATA },
        { await_container, JOB_ERROR_LAUNCH },
        { provenance_record, JOB_ERROR_LAUNCH },
        { prepare_command, JOB_ERROR_LAUNCH },
    };
    AUTO(err) err = NULL;
    for (size_t i = 0; i < COUNT(steps); i++) {
        err = steps[i].run(attempt);
        bool no_image = steps[i].run == await_container && err_is(err, ERR_NOT_FOUND);
        if (err)
            return judge_error(attempt, err, no_image ? JOB_ERROR_IMAGE : steps[i].error_code);
    }
    struct command_end end;
    err = run_command(attempt, &end);
    return err ? judge_error(attempt, err, JOB_ERROR_LOST) : judge_end(attempt, &end);
}

/* A success becomes a failure, an interruption stays one, and an earlier failure keeps its own cause. */
static void note_unstored(struct attempt *attempt, struct err *cause, struct job_change *verdict)
{
    AUTO(err) err = err_wrap(cause, "the results were not all stored");
    const char *reason = err ? explain(attempt, err) : NULL;
    if (!err || verdict->error_code)
        return;
    verdict->reason = reason;
    verdict->error_code = verdict->event == ON_INTERRUPT ? JOB_ERROR_RESULTS_AFTER_HALT : JOB_ERROR_RESULTS;
    if (verdict->event == ON_SUCCEED)
        verdict->event = ON_FAIL;
}

static struct err *publish(struct attempt *attempt, struct job_change *verdict)
{
    /* The API's answer to this also shows that the attempt is still the live one. */
    reporter_post(attempt->reporter, ON_STORE);
    TRY(reporter_flush(attempt->reporter));
    const struct store_config config =
        attempt_store_config(attempt, &attempt->results.connection, PUBLISH_PATIENCE_SECONDS);
    struct err *err = verdict->exited ? publish_files(attempt, &config) : NULL;
    bool store_is_away = err_is(err, ERR_UNAVAILABLE);
    note_unstored(attempt, err, verdict);
    if (!store_is_away)
        note_unstored(attempt, publish_log(attempt, &config), verdict);
    return NULL;
}

static struct err *read_assignment(struct attempt *attempt)
{
    json_auto_t *answer = NULL;
    TRY(link_fetch_assignment(attempt->link, &attempt->stop->asked, &answer));
    TRY(assignment_from_json(attempt->arena, answer, &attempt->assignment));
    attempt->layout = layout_plan(attempt->arena, &attempt->assignment);
    attempt->results = job_results(attempt->arena, attempt->assignment.job_id, &attempt->assignment.spec);
    return NULL;
}

static struct err *conduct(struct attempt *attempt)
{
    AUTO(err) err = read_assignment(attempt);
    if (err_is(err, ERR_UNAVAILABLE) || err_is(err, ERR_CANCELLED)) /* the scheduler will find us gone */
        return err_wrap(TAKE(err), "no word from the API (is " RUNNER_API_URL " right?)");
    reporter_post(attempt->reporter, ON_STAGE);
    struct job_change verdict = err ? judge_error(attempt, err, JOB_ERROR_LAUNCH) : stage_and_run(attempt);
    container_cleanup(&attempt->container);
    data_unmount(&attempt->data);
    fd_cleanup(&attempt->zip);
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
    struct attempt attempt = { .arena = arena,
                               .work = work,
                               .root = root,
                               .stop = stop,
                               .link = link,
                               .container_argv = container_argv,
                               .zip = -1 };
    int spool = -1;
    TRY(attempt_scratch_file(&attempt, &spool));
    AUTO(reporter) reporter = reporter_start(link_twin(link), spool);
    attempt.reporter = reporter;
    struct err *err = conduct(&attempt);
    data_release(&attempt.data);
    shown_release(&attempt.shown);
    return err;
}
