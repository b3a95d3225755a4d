#include "process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

enum { OUTPUT_KEPT = 2000 }; /* the last bytes of a failed program's output that go into the error */

static void reset_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Returns only on failure, with errno. */
static void become(const struct process_spec *spec, pid_t parent)
{
    reset_signals();
    int null = open("/dev/null", O_RDWR), output = spec->output ? spec->output : null;
    if (null < 0 || dup2(spec->input ? spec->input : null, 0) < 0 || dup2(output, 1) < 0 ||
        dup2(spec->errors ? spec->errors : output, 2) < 0)
        return;
    if (close_range(3, UINT_MAX, CLOSE_RANGE_CLOEXEC) != 0 || (spec->own_session && setsid() < 0))
        return;
    if (spec->prepare && spec->prepare(spec->context) != 0)
        return;
    /* After `prepare`, since a change of user forgets it. */
    if (spec->orphan_signal && (prctl(PR_SET_PDEATHSIG, spec->orphan_signal) != 0 || getppid() != parent))
        return;
    execvpe(spec->argv[0], (char *const *)spec->argv, spec->env ? (char *const *)spec->env : environ);
}

struct err *process_start(const struct process_spec *spec, struct process *out)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return err_errno("cannot start %s", spec->argv[0]);
    AUTO_FD failure = ends[0];
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        become(spec, parent);
        int number = errno;
        _exit(write(ends[1], &number, sizeof number) > 0 ? 127 : 126);
    }
    fd_cleanup(&ends[1]);
    if (pid < 0)
        return err_errno("cannot start %s", spec->argv[0]);
    int number;
    ssize_t count = TEMP_FAILURE_RETRY(read(failure, &number, sizeof number));
    if (count > 0)
        errno = number;
    struct err *err = count > 0 ? err_errno("cannot start %s", spec->argv[0]) : process_adopt(pid, out);
    if (err) {
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    return err;
}

struct err *process_adopt(pid_t pid, struct process *out)
{
    *out = (struct process){ .pid = pid, .fd = pidfd_open(pid, 0) };
    if (out->fd >= 0)
        return NULL;
    return errno == ESRCH ? err_new(ERR_NOT_FOUND, "process %d is gone", pid) : err_errno("cannot watch %d", pid);
}

void process_signal(const struct process *process, int signal)
{
    pidfd_send_signal(process->fd, signal, NULL, 0);
}

bool process_wait(const struct process *process, double seconds)
{
    double deadline = clock_seconds() + seconds;
    for (;;) {
        int left_ms = seconds < 0 ? -1 : (int)ceil(1000 * fmax(deadline - clock_seconds(), 0));
        int ready = poll(&(struct pollfd){ .fd = process->fd, .events = POLLIN }, 1, left_ms);
        if (ready >= 0 || errno != EINTR)
            return ready > 0;
    }
}

int process_release(struct process *process)
{
    siginfo_t end = { 0 };
    bool collected = waitid(P_PIDFD, process->fd, &end, WEXITED | WNOHANG) == 0 && end.si_pid != 0;
    fd_cleanup(&process->fd);
    process->pid = 0;
    return !collected ? -1 : end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
}

struct err *process_run(struct process_spec spec, double seconds)
{
    AUTO_FD output = memfd_create("output", MFD_CLOEXEC);
    if (output < 0)
        return err_errno("cannot start %s", spec.argv[0]);
    *(spec.output ? &spec.errors : &spec.output) = output;
    struct process process = { .fd = -1 };
    TRY(process_start(&spec, &process));
    bool in_time = process_wait(&process, seconds);
    if (!in_time) {
        process_signal(&process, SIGKILL);
        process_wait(&process, -1);
    }
    int code = process_release(&process);
    if (code == 0)
        return NULL;
    if (!in_time)
        return err_new(ERR_UNAVAILABLE, "%s did not end within %g s", spec.argv[0], seconds);
    char said[OUTPUT_KEPT + 1] = "";
    off_t start = lseek(output, 0, SEEK_END) - OUTPUT_KEPT;
    bool spoke = pread(output, said, OUTPUT_KEPT, MAX(start, 0)) > 0;
    AUTO(arena) scratch = arena_new();
    return err_new(ERR_INTERNAL, "%s exited with %d%s%s", spec.argv[0], code, spoke ? ": " : "",
                   text_trim(scratch, said));
}

struct err *process_capture(struct process_spec spec, double seconds, struct buf *output)
{
    AUTO_FD file = memfd_create("stdout", MFD_CLOEXEC);
    if (file < 0)
        return err_errno("cannot start %s", spec.argv[0]);
    spec.output = file;
    TRY(process_run(spec, seconds));
    lseek(file, 0, SEEK_SET);
    return file_read_fd(file, 16 * MIB, output);
}

bool process_is_installed(const char *name)
{
    AUTO(arena) scratch = arena_new();
    for (char *rest = arena_strdup(scratch, getenv("PATH")); rest;)
        if (access(arena_printf(scratch, "%s/%s", strsep(&rest, ":"), name), X_OK) == 0)
            return true;
    return false;
}

struct err *process_sibling(struct arena *arena, const char *name, const char **path)
{
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return err_errno("cannot find this program through /proc/self/exe");
    *path = arena_printf(arena, "%s/%s", dirname(self), name);
    return access(*path, X_OK) == 0 ? NULL : err_errno("%s belongs beside this program, at %s", name, *path);
}
