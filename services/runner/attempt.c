#include "runner/attempt.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "job/member.h"
#include "runner/gauge.h"
#include "runner/metrics.h"
#include "runner/peers.h"
#include "runner/preview.h"
#include "runner/replica.h"
#include "runner/snapshots.h"
#include "runner/storing.h"
#include "runner/usher.h"
#include "tree/tree.h"

/* The platform's store is being started again; one of the user's that does not answer is more likely a typo. */
enum { PLATFORM_PATIENCE_SECONDS = 300, OUTSIDE_PATIENCE_SECONDS = 10 };

struct err *attempt_scratch_file(const struct attempt *attempt, int *fd)
{
    char name[32];
    snprintf(name, sizeof name, "scratch-%d", gettid());
    TRY(tree_create_file(attempt->site.work, name, 0600, fd));
    unlinkat(attempt->site.work, name, 0);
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

const char *attempt_describe_files(struct attempt *attempt, int64_t count, int64_t bytes)
{
    return arena_printf(attempt->arena, "%ld file%s, %s", (long)count, count == 1 ? "" : "s",
                        text_from_bytes(attempt->arena, bytes));
}

const char *attempt_url(struct attempt *attempt, const struct connection *connection, struct bucket_path container)
{
    return arena_printf(attempt->arena, "%s://%s/%s", connection->swift ? "swift" : "s3", container.bucket,
                        container.prefix);
}

/* It starts while the job is staged, and as early as it can: but not before what it is to see has been mounted. */
static struct err *start_container(struct attempt *attempt)
{
    return attempt->container ? NULL : container_start(&attempt->site, &attempt->assignment, &attempt->container);
}

static struct err *start_container_early(struct attempt *attempt)
{
    return data_may_be_mounted(attempt) ? NULL : start_container(attempt);
}

static struct err *await_container(struct attempt *attempt)
{
    TRY(container_await(attempt->container, attempt->stop->fd, attempt->reporter));
    attempt->image_id = arena_strdup(attempt->arena, container_image_id(attempt->container));
    return NULL;
}

static struct err *await_cue(struct attempt *attempt, enum cue cue)
{
    bool come = !attempt->cues || cues_await(attempt->cues, cue, attempt->stop->fd);
    return come && !attempt->stop->asked ? NULL : err_new(ERR_CANCELLED, "told to stop");
}

static struct err *await_staging(struct attempt *attempt)
{
    TRY(await_cue(attempt, CUE_JOIN));
    attempt->results_writable = true;
    return NULL;
}

static struct err *say_variables(struct attempt *attempt)
{
    for (size_t i = 0; i < attempt->layout.n_env; i++)
        reporter_say(attempt->reporter, "%s", attempt->layout.shown_env[i]);
    return NULL;
}

static struct err *start_watching(struct attempt *attempt)
{
    attempt->preview = preview_start(attempt);
    attempt->metrics = metrics_start(attempt);
    return snapshots_start(attempt->snapshots);
}

static struct err *start_watching_apart(struct attempt *attempt)
{
    attempt->metrics = metrics_start(attempt);
    storing_note_start(attempt);
    return NULL;
}

static void stop_preview(struct attempt *attempt)
{
    AUTO(preview) preview = TAKE(attempt->preview);
}

static void stop_watching(struct attempt *attempt)
{
    if (attempt->snapshots)
        snapshots_end_watch(attempt->snapshots);
    AUTO(preview) preview = TAKE(attempt->preview);
    AUTO(metrics) metrics = TAKE(attempt->metrics);
}

static struct err *await_others(struct attempt *attempt)
{
    attempt->ready = true;
    if (attempt->cues)
        reporter_post(attempt->reporter, ON_READY);
    return await_cue(attempt, CUE_RUN);
}

static struct err *run_command(struct attempt *attempt, struct command_end *end)
{
    AUTO(usher) usher = usher_start(attempt);
    AUTO(porter) porter = porter_start(attempt);
    struct gauge *gauge = gauge_start(attempt);
    struct err *err = container_run(attempt->container, &attempt->layout, attempt->assignment.spec.grace_seconds,
                                    snapshots_stop_fd(attempt->snapshots), attempt->reporter, end);
    /* Even SIGKILL cannot end a process that waits for a mount's store. But other learners may still need the mount. */
    if (!attempt->cues)
        data_unmount(&attempt->data);
    err = err ?: container_await_end(attempt->container, attempt->reporter, end);
    gauge_finish(gauge, end);
    if (attempt_is_apart(attempt)) /* before the others store */
        stop_preview(attempt);
    /* Before the log goes on, lest our lines be taken for the command's. */
    if (!attempt->cues || storing_holds_files(attempt))
        stop_watching(attempt);
    return err;
}

static struct job_change stage_and_run(struct attempt *attempt)
{
    /* The others are guests in the first's folders, or apart in their own. */
    enum who { FIRST = 1, GUEST = 2, APART = 4, REPLICA = 8, STAGER = FIRST | APART, ALL = STAGER | GUEST | REPLICA };
    static const struct {
        enum who who;
        struct err *(*run)(struct attempt *);
        const char *error_code;
    } steps[] = {
        { ALL, start_container_early, JOB_ERROR_LAUNCH },
        { STAGER | REPLICA, stage_folders, JOB_ERROR_LAUNCH },
        { GUEST, await_staging, JOB_ERROR_LAUNCH },
        { ALL, stage_log, JOB_ERROR_LAUNCH },
        { STAGER, stage_zip, JOB_ERROR_CODE },
        { STAGER, stage_snapshot, JOB_ERROR_LAUNCH },
        { FIRST, stage_results, JOB_ERROR_RESULTS },
        { STAGER, stage_checkpoints, JOB_ERROR_RESULTS },
        { STAGER, data_survey, JOB_ERROR_DATA },
        { ALL, start_container, JOB_ERROR_LAUNCH },
        { STAGER, stage_code, JOB_ERROR_CODE },
        { STAGER, data_fetch, JOB_ERROR_DATA },
        { REPLICA, replica_stage, JOB_ERROR_DATA },
        { ALL, await_container, JOB_ERROR_LAUNCH },
        { FIRST, provenance_record, JOB_ERROR_LAUNCH },
        { STAGER | REPLICA, prepare_command, JOB_ERROR_LAUNCH },
        { APART, await_staging, JOB_ERROR_LAUNCH },
        { ALL, say_variables, JOB_ERROR_LAUNCH },
        { FIRST, start_watching, JOB_ERROR_LAUNCH },
        { APART, start_watching_apart, JOB_ERROR_LAUNCH },
        { ALL, await_others, JOB_ERROR_LAUNCH },
        { ALL, peers_await, JOB_ERROR_LAUNCH },
    };
    const enum who we = replica_is_one(attempt)                   ? REPLICA
                        : attempt->assignment.learner_number == 1 ? FIRST
                        : attempt_is_apart(attempt)               ? APART
                                                                  : GUEST;
    AUTO(err) err = NULL;
    for (size_t i = 0; i < COUNT(steps); i++) {
        err = steps[i].who & we ? steps[i].run(attempt) : NULL;
        bool no_image = steps[i].run == await_container && err_is(err, ERR_NOT_FOUND);
        if (err)
            return judge_error(attempt, err, no_image ? JOB_ERROR_IMAGE : steps[i].error_code);
    }
    struct command_end end;
    err = run_command(attempt, &end);
    return err ? judge_error(attempt, err, JOB_ERROR_LOST) : replica_judge(attempt, judge_command(attempt, &end));
}

static struct err *report(struct attempt *attempt, const struct job_change *change)
{
    return reporter_report(attempt->reporter, attempt->link, change);
}

/* Every learner's cue comes at last, whatever is asked of it meanwhile. False if a later one has overtaken it. */
static bool await_turn(struct attempt *attempt, enum cue cue)
{
    return cues_await(attempt->cues, cue, -1) && cues_latest(attempt->cues) == cue;
}

static struct err *report_end(struct attempt *attempt, struct job_change end)
{
    if (!end.exited || !storing_holds_files(attempt))
        return report(attempt, &end);
    end.event = ON_HOLD;
    TRY(report(attempt, &end));
    if (!await_turn(attempt, CUE_HAND_IN))
        return NULL;
    struct job_change handed = { .event = ON_HAND_IN };
    TRY(storing_hand_in(attempt, &handed));
    return report(attempt, &handed);
}

static struct err *read_assignment(struct attempt *attempt)
{
    json_auto_t *answer = NULL;
    TRY(link_fetch_assignment(attempt->link, &attempt->stop->asked, &answer));
    TRY(assignment_from_json(attempt->arena, answer, &attempt->assignment));
    attempt->layout = layout_plan(attempt->arena, &attempt->assignment, attempt->site.namespace);
    attempt->results = job_results(attempt->arena, attempt->assignment.job_id, &attempt->assignment.spec);
    attempt->snapshots = snapshots_new(attempt);
    if (member_count(&attempt->assignment.spec) > 1)
        attempt->cues =
            cues_start(link_twin(attempt->link), &attempt->assignment, attempt->stop, !site_is_pod(&attempt->site));
    return NULL;
}

static struct err *conduct(struct attempt *attempt)
{
    AUTO(err) err = read_assignment(attempt);
    if (err_is(err, ERR_UNAVAILABLE) || err_is(err, ERR_CANCELLED)) /* the scheduler will find us gone */
        return err_wrap(TAKE(err), "no word from the API (is " RUNNER_API_URL " right?)");
    reporter_post(attempt->reporter, ON_STAGE);
    const char *error_code = err_is(err, ERR_FORBIDDEN) ? JOB_ERROR_DATA : JOB_ERROR_LAUNCH;
    const struct job_change end = err ? judge_error(attempt, err, error_code) : stage_and_run(attempt);
    container_cleanup(&attempt->container);
    TRY(report_end(attempt, end));
    bool ours_to_store = !attempt->cues || await_turn(attempt, CUE_STORE);
    stop_watching(attempt);
    data_unmount(&attempt->data);
    fd_cleanup(&attempt->zip);
    if (!ours_to_store)
        return NULL;
    struct job_change done = { .event = ON_DONE };
    if (attempt->results_writable)
        TRY(storing_conclude(attempt, attempt->cues ? attempt->ready : end.exited, end.ending == ENDING_SUCCESS,
                             &done));
    return report(attempt, &done);
}

struct err *attempt_run(const struct site *site, const char *api_url, const char *token, struct stop *stop)
{
    AUTO(arena) arena = arena_new();
    AUTO(link) link = link_new(api_url, token);
    struct attempt attempt = { .arena = arena, .site = *site, .stop = stop, .link = link, .zip = -1 };
    int spool = -1;
    TRY(attempt_scratch_file(&attempt, &spool));
    AUTO(reporter) reporter = reporter_start(link_twin(link), spool);
    attempt.reporter = reporter;
    struct err *err = conduct(&attempt);
    stop_watching(&attempt);
    snapshots_cleanup(&attempt.snapshots);
    cues_cleanup(&attempt.cues);
    data_release(&attempt.data);
    shown_release(&attempt.shown);
    return err;
}
