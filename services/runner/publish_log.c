/* The log, and the two small files that FfDL leaves beside it. */
#include "runner/publish.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define LOAD_LOG_NAME "load-data.log"
#define COMPLETE_NAME ".log-copy-complete"

static const char *of_learner(struct arena *arena, const struct attempt *attempt, const char *name)
{
    return arena_printf(arena, "learner-%d/%s", attempt->assignment.learner_number, name);
}

/* Each kind of store has one of the two. */
static const char *companion_name(const struct attempt *attempt)
{
    return attempt->results.type == STORE_MOUNT_COS ? COMPLETE_NAME : LOAD_LOG_NAME;
}

bool publish_is_log_name(const struct attempt *attempt, const char *name)
{
    if (!text_starts_with(name, "learner-"))
        return text_equal(name, LAYOUT_LOG_NAME);
    AUTO(arena) scratch = arena_new();
    return text_equal(name, of_learner(scratch, attempt, LAYOUT_LOG_NAME)) ||
           text_equal(name, of_learner(scratch, attempt, companion_name(attempt)));
}

static struct err *put(const struct attempt *attempt, struct store *store, const char *name, int fd, int64_t bytes)
{
    const struct bucket_path to = attempt->results.results;
    AUTO(arena) scratch = arena_new();
    return store_put(store, to.bucket, arena_printf(scratch, "%s%s", to.prefix, name), fd, bytes);
}

/* The log of all the job's attempts, of which only the API has the earlier ones' part. */
static struct err *open_log(const struct attempt *attempt, struct link *link, const atomic_bool *cancel, int *fd,
                            int64_t *bytes)
{
    if (attempt->assignment.attempt_number == 1) {
        *fd = fcntl(reporter_spool(attempt->reporter, bytes), F_DUPFD_CLOEXEC, 0);
        return *fd < 0 ? err_errno("cannot read the log") : NULL;
    }
    TRY(attempt_scratch_file(attempt, fd));
    TRY(link_download(link, RUNNER_ROUTE_LOG, *fd, cancel));
    *bytes = lseek(*fd, 0, SEEK_END);
    return NULL;
}

struct err *publish_log_so_far(struct attempt *attempt, struct link *link, const atomic_bool *cancel,
                               struct store *store)
{
    AUTO_FD log = -1;
    int64_t bytes = 0;
    TRY(open_log(attempt, link, cancel, &log, &bytes));
    return put(attempt, store, LAYOUT_LOG_NAME, log, bytes);
}

/* The marker holds the exit code of FfDL's copy of the log, and scripts wait for it: so it comes last. */
static struct err *publish_companion(struct attempt *attempt, struct store *store)
{
    const char *name = companion_name(attempt);
    const char *text = text_equal(name, COMPLETE_NAME) ? "0\n" : buf_text(&attempt->data.log);
    AUTO_FD file = -1;
    TRY(attempt_scratch_file(attempt, &file));
    TRY(file_write_all(file, text, strlen(text)));
    return put(attempt, store, of_learner(attempt->arena, attempt, name), file, (int64_t)strlen(text));
}

struct err *publish_log(struct attempt *attempt, const struct store_config *config)
{
    AUTO(store) store = NULL;
    AUTO_FD log = -1;
    int64_t bytes = 0;
    TRY(store_open(config, &store));
    if (attempt->assignment.attempt_number > 1)
        TRY(reporter_flush(attempt->reporter));
    TRY(open_log(attempt, attempt->link, NULL, &log, &bytes));
    TRY(put(attempt, store, LAYOUT_LOG_NAME, log, bytes)); /* FfDL keeps it in both places */
    TRY(put(attempt, store, of_learner(attempt->arena, attempt, LAYOUT_LOG_NAME), log, bytes));
    TRY(provenance_publish(attempt, store));
    return publish_companion(attempt, store);
}
