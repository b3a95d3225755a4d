#include "stack/detach.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"

/* The child's one report is a byte, SUCCESS or an enum err_kind, and then the error's message. */
enum { SUCCESS = ERR_KIND_COUNT, REPORT_MAX = 1 << 16, REPORT_FD = 3 };

struct detached {
    int report; /* -1 once it is sent */
};

static void send_report(struct detached *detached, int outcome, const char *message)
{
    dprintf(detached->report, "%c%s", outcome, message);
    fd_cleanup(&detached->report);
}

struct err *detach_from_caller(struct detached *detached, const char *log_path)
{
    fflush(stdout);
    AUTO_FD null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    AUTO_FD log = open(log_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (null < 0 || log < 0 || dup2(null, STDIN_FILENO) < 0 || dup2(log, STDOUT_FILENO) < 0 ||
        dup2(log, STDERR_FILENO) < 0)
        return err_errno("cannot send the output to %s", log_path);
    prctl(PR_SET_PDEATHSIG, 0);
    send_report(detached, SUCCESS, "");
    return NULL;
}

/* Keeps nothing of the caller's but the standard streams, since a pipeline waits for whoever holds its pipes. */
static struct err *leave_caller(struct detached *detached)
{
    if (dup2(detached->report, REPORT_FD) < 0)
        return err_errno("cannot detach");
    detached->report = REPORT_FD;
    if (close_range(REPORT_FD + 1, UINT_MAX, 0) != 0 || setsid() < 0 || chdir("/") != 0 ||
        prctl(PR_SET_PDEATHSIG, SIGTERM) != 0)
        return err_errno("cannot detach");
    return NULL;
}

static struct err *await_report(pid_t child, int fd)
{
    AUTO_BUF report = { 0 };
    TRY(file_read_fd(fd, REPORT_MAX, &report));
    if (report.length && report.data[0] == SUCCESS)
        return NULL;
    waitpid(child, NULL, 0);
    if (!report.length)
        return err_new(ERR_INTERNAL, "the supervisor was killed before the platform was ready");
    return err_new(report.data[0], "%s", report.data + 1);
}

struct err *detach_run(struct err *(*work)(const void *context, struct detached *detached), const void *context)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return err_errno("cannot detach");
    fflush(NULL);
    pid_t child = fork();
    if (child != 0) {
        AUTO_FD report = ends[0];
        fd_cleanup(&ends[1]);
        return child < 0 ? err_errno("cannot detach") : await_report(child, report);
    }
    struct detached detached = { .report = ends[1] };
    struct err *err = leave_caller(&detached);
    if (!err)
        err = work(context, &detached);
    if (err && detached.report >= 0) {
        send_report(&detached, err->kind, err->message);
        err_free(err);
        exit(EXIT_FAILURE);
    }
    exit(log_err(err) ? EXIT_FAILURE : EXIT_SUCCESS);
}
