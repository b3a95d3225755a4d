/* The job's own files are the spool: while the API is away the thread waits with one batch, and reads on afterwards. */
#include "runner/metrics.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <strings.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"
#include "collector/collector.h"
#include "tree/tree.h"

enum {
    REST_MS = 250,
    BATCH_BYTES = 256 << 10,   /* one more record, however large, still fits in METRIC_BATCH_BYTES_MAX */
    OVERTIME_CPU_SECONDS = 60, /* once the command has ended; waiting for the API does not count */
};

struct metrics {
    struct attempt *attempt;
    struct arena *arena;
    struct collector *collector;
    struct link *link;
    pthread_t thread;
    int ended; /* readable once the command has */
    struct buf batch;
    bool any_sent, given_up, told_of_groups;
};

static void say(void *context, const char *text)
{
    reporter_say(((struct metrics *)context)->attempt->reporter, "Metrics: %s", text);
}

static void give_up(struct metrics *metrics, const char *why)
{
    reporter_say(metrics->attempt->reporter, "Metrics: no more are collected: %s", why);
    metrics->given_up = true;
}

static void send_batch(struct metrics *metrics)
{
    if (metrics->batch.length == 0)
        return;
    buf_puts(&metrics->batch, "]");
    const struct http_body body = { .bytes = metrics->batch.data, .length = (int64_t)metrics->batch.length };
    json_auto_t *answer = NULL;
    AUTO(err) err = link_post(metrics->link, RUNNER_ROUTE_METRICS, &body, &answer);
    buf_truncate(&metrics->batch, 0);
    metrics->any_sent |= !err;
    if (err)
        give_up(metrics, err->message);
    if (json_is_true(json_object_get(answer, "full")))
        give_up(metrics, "a job may have 10 million records, or 4 GiB of them; write them less often");
    if (json_is_true(json_object_get(answer, "crowded")) && !metrics->told_of_groups) {
        say(metrics, "a job may have 1000 groups, and the records of further ones are skipped");
        metrics->told_of_groups = true;
    }
}

static void add_record(void *context, json_t *record)
{
    struct metrics *metrics = context;
    if (metrics->given_up)
        return;
    AUTO(arena) scratch = arena_new();
    buf_puts(&metrics->batch, metrics->batch.length > 0 ? "," : "[");
    buf_puts(&metrics->batch, json_print(scratch, record));
    if (metrics->batch.length >= BATCH_BYTES)
        send_batch(metrics);
}

/* Says whether more is waiting. */
static bool collect(struct metrics *metrics, bool last)
{
    bool more = !metrics->given_up && collector_poll(metrics->collector, clock_seconds(), last);
    send_batch(metrics);
    return more;
}

static time_t cpu_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec;
}

static void *run(void *argument)
{
    struct metrics *metrics = argument;
    struct pollfd ended = { .fd = metrics->ended, .events = POLLIN };
    for (bool more = false; poll(&ended, 1, more ? 0 : REST_MS) <= 0;)
        more = collect(metrics, false);
    for (time_t limit = cpu_seconds() + OVERTIME_CPU_SECONDS; collect(metrics, true);)
        if (cpu_seconds() > limit)
            give_up(metrics, "the command has ended, and a minute's work has not got to the end of its files");
    return NULL;
}

static struct collector_plan plan_of(struct metrics *metrics, bool native)
{
    const struct attempt *attempt = metrics->attempt;
    const struct layout *layout = &attempt->layout;
    const struct manifest *spec = &attempt->assignment.spec;
    const char **charts = ARENA_NEW(metrics->arena, const char *, 5),
               **data = ARENA_NEW(metrics->arena, const char *, spec->n_stores + 1);
    charts[0] = LAYOUT_LOG_DIR;
    charts[1] = layout->result_dir;
    charts[2] = layout->checkpoint_dir;
    charts[3] = native ? LAYOUT_JOB_DIR : NULL; /* the core's --out may well be a relative path */
    for (size_t i = 0, count = 0; i < spec->n_stores; i++)
        if (layout->store_dirs[i])
            data[count++] = layout->store_dirs[i];
    return (struct collector_plan){ .settings = &spec->metrics,
                                    .root = attempt->root,
                                    .log_dir = LAYOUT_LOG_DIR,
                                    .chart_dirs = charts,
                                    .data_dirs = data,
                                    .job_id = attempt->assignment.job_id,
                                    .attempt = attempt->assignment.attempt_number,
                                    .sink = { metrics, add_record, say } };
}

static struct err *prepare(struct metrics *metrics, bool native)
{
    const struct collector_plan plan = plan_of(metrics, native);
    TRY(collector_open(&plan, &metrics->collector));
    metrics->ended = eventfd(0, EFD_CLOEXEC);
    return metrics->ended < 0 ? err_errno("cannot make an eventfd") : NULL;
}

struct metrics *metrics_start(struct attempt *attempt)
{
    const struct manifest *spec = &attempt->assignment.spec;
    bool native = strcasecmp(spec->framework, "native") == 0;
    if (spec->metrics.type == COLLECT_NOTHING && (spec->metrics.stated || !native))
        return NULL;
    struct arena *arena = arena_new();
    struct metrics *metrics = ARENA_NEW(arena, struct metrics, 1);
    *metrics = (struct metrics){ .attempt = attempt, .arena = arena, .link = link_twin(attempt->link), .ended = -1 };
    AUTO(err) err = prepare(metrics, native);
    if (err)
        give_up(metrics, err->message);
    else
        metrics->thread = thread_start(run, metrics);
    return metrics;
}

/* The API has the records of all attempts, and their numbers. A file of the job's own is never replaced. */
static struct err *write_file(struct metrics *metrics)
{
    AUTO_FD folder = -1;
    TRY(tree_make_folder(metrics->attempt->root, LAYOUT_LOG_DIR, &folder));
    AUTO_FD file = openat(folder, COLLECTOR_FILE_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (file < 0)
        return errno == EEXIST ? NULL : err_errno("cannot create it");
    struct err *err = link_download(metrics->link, RUNNER_ROUTE_METRICS, file, NULL);
    if (err || lseek(file, 0, SEEK_END) == 0)
        unlinkat(folder, COLLECTOR_FILE_NAME, 0);
    return err;
}

void metrics_free(struct metrics *metrics)
{
    if (metrics->ended >= 0) {
        eventfd_write(metrics->ended, 1);
        pthread_join(metrics->thread, NULL);
    }
    AUTO(err) err = metrics->any_sent || metrics->attempt->assignment.attempt_number > 1 ? write_file(metrics) : NULL;
    if (err)
        reporter_say(metrics->attempt->reporter, "Metrics: " COLLECTOR_FILE_NAME " is not written: %s", err->message);
    fd_cleanup(&metrics->ended);
    buf_release(&metrics->batch);
    collector_cleanup(&metrics->collector);
    link_free(metrics->link);
    arena_free(metrics->arena);
}
