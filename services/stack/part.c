#include "stack/part.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

enum {
    READY_FD = 3, /* as in PART_READY_VARIABLE */
    LOCK_FD = 4,
    STOP_SECONDS = 30,
    LEFTOVER_SECONDS = 10,
    LOG_QUOTED_BYTES = 1500,
    LOG_ROTATE_BYTES = 16 << 20,
};

struct inheritance {
    struct home *home;
    int ready, lock;
};

struct part part_new(const struct state *state, struct part_plan plan)
{
    return (struct part){
        .plan = plan,
        .log_path = state_path(state, "log/%s.log", plan.name),
        .pid_path = state_path(state, "run/%s.pid", plan.name),
        .lock_path = state_path(state, "run/%s.lock", plan.name),
        .process.fd = -1,
        .announcement = -1,
    };
}

static struct err *take_lock(const struct part *part, int *lock)
{
    *lock = open(part->lock_path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (*lock >= 0 && flock(*lock, LOCK_EX | LOCK_NB) == 0)
        return NULL;
    if (errno != EWOULDBLOCK)
        return err_errno("cannot lock %s", part->lock_path);
    return err_new(ERR_CONFLICT, "a process of an earlier %s has not ended; `fuser %s` names it", part->plan.name,
                   part->lock_path);
}

static struct err *open_log(struct part *part, int *log)
{
    AUTO(arena) scratch = arena_new();
    struct stat status;
    if (stat(part->log_path, &status) == 0 && status.st_size > LOG_ROTATE_BYTES)
        rename(part->log_path, arena_printf(scratch, "%s.old", part->log_path));
    *log = open(part->log_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (*log < 0)
        return err_errno("cannot open %s", part->log_path);
    part->log_start = lseek(*log, 0, SEEK_END);
    return NULL;
}

/* The supervisor has held its lock and its ports from the start, so nothing that is needed here is 3 or 4 yet. */
static int inherit(void *context)
{
    const struct inheritance *inheritance = context;
    if (dup2(inheritance->ready, READY_FD) < 0 || dup2(inheritance->lock, LOCK_FD) < 0)
        return -1;
    return inheritance->home ? home_enter(inheritance->home) : 0;
}

static struct err *launch(struct part *part, int lock, int log)
{
    const struct part_plan *plan = &part->plan;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return err_errno("cannot make a pipe");
    AUTO_FD ours = ends[0];
    AUTO_FD theirs = ends[1];
    struct inheritance inheritance = { .home = plan->home, .ready = theirs, .lock = lock };
    struct process_spec spec = {
        .argv = plan->argv,
        .env = plan->env,
        .input = plan->input,
        .output = log,
        .own_session = true,
        .orphan_signal = plan->orphan_signal,
        .prepare = inherit,
        .context = &inheritance,
    };
    TRY(process_start(&spec, &part->process));
    if (!plan->probe)
        part->announcement = fd_take(&ours);
    return NULL;
}

struct err *part_start(struct part *part)
{
    AUTO_FD lock = -1;
    AUTO_FD log = -1;
    TRY(take_lock(part, &lock));
    TRY(open_log(part, &log));
    if (part->plan.before)
        TRY(part->plan.before(part->plan.context));
    TRY(launch(part, lock, log));
    char pid[16];
    int length = snprintf(pid, sizeof pid, "%d\n", part->process.pid);
    if (!part->plan.once)
        log_err(file_replace(part->pid_path, pid, length, 0600)); /* for people and scripts; we never read it */
    return NULL;
}

bool part_check_ready(struct part *part)
{
    if (part->plan.probe)
        return part->plan.probe(part->plan.context);
    char byte;
    ssize_t count = part->announcement < 0 ? -1 : read(part->announcement, &byte, 1);
    if (count >= 0)
        fd_cleanup(&part->announcement);
    return count > 0 && !part->plan.once;
}

int part_collect(struct part *part)
{
    unlink(part->pid_path);
    fd_cleanup(&part->announcement);
    return process_release(&part->process);
}

struct err *part_failure(const struct part *part, const char *what)
{
    char said[LOG_QUOTED_BYTES + 1] = "";
    AUTO_FD log = open(part->log_path, O_RDONLY | O_CLOEXEC);
    off_t start = MAX(lseek(log, 0, SEEK_END) - LOG_QUOTED_BYTES, part->log_start);
    if (pread(log, said, LOG_QUOTED_BYTES, start) <= 0)
        return err_new(ERR_INTERNAL, "%s %s, and logged nothing", part->plan.name, what);
    const char *line_end = start > part->log_start ? strchr(said, '\n') : NULL;
    AUTO(arena) scratch = arena_new();
    return err_new(ERR_INTERNAL, "%s %s; %s ends:\n%s", part->plan.name, what, part->log_path,
                   text_trim(scratch, line_end && line_end[1] ? line_end : said));
}

void part_repeat_warnings(const struct part *part)
{
    static const char mark[] = "Z warning: ";
    AUTO_BUF said = { 0 };
    AUTO_FD log = open(part->log_path, O_RDONLY | O_CLOEXEC);
    if (lseek(log, part->log_start, SEEK_SET) >= 0)
        err_free(file_read_fd(log, MIB, &said));
    for (const char *at = buf_text(&said); (at = strstr(at, mark));) {
        at += strlen(mark);
        fprintf(stderr, "Warning: %.*s\n", (int)strcspn(at, "\n"), at);
    }
}

static struct err *await_leftovers(const struct part *part)
{
    for (double deadline = clock_seconds() + LEFTOVER_SECONDS;; clock_sleep(0.01)) {
        AUTO_FD lock = -1;
        AUTO(err) err = take_lock(part, &lock);
        if (!err_is(err, ERR_CONFLICT) || clock_seconds() > deadline)
            return TAKE(err);
    }
}

struct err *part_stop(struct part *part)
{
    if (part->process.pid) {
        process_signal(&part->process, part->plan.stop_signal);
        process_signal(&part->process, SIGCONT);
        if (!process_wait(&part->process, STOP_SECONDS)) {
            log_warning("%s has not stopped within %d s, and is killed", part->plan.name, STOP_SECONDS);
            process_signal(&part->process, SIGKILL);
            process_wait(&part->process, -1);
        }
        part_collect(part);
    }
    unlink(part->pid_path);
    return await_leftovers(part);
}
