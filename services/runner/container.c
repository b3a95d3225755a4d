#include "runner/container.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/bell.h"
#include "base/clock.h"
#include "job/member.h"
#include "job/phrases.h"
#include "runner/runtime.h"
#include "shim/protocol.h"
#include "shim/rights.h"

/* The runner has made the learner's folder, unless it is in a volume. */
#define SCRIPT \
    "[ -d \"$RESULT_DIR/learner-$LEARNER_ID\" ] || mkdir -p \"$RESULT_DIR/learner-$LEARNER_ID\"; " \
    "export PYTHONPATH=\"${PYTHONPATH:+$PYTHONPATH:}$MODEL_DIR\"; exec bash -c -- \"$TRAINING_COMMAND\""
#define SOCKET_PATH WORK_CONTROL "/" SHIM_SOCKET

struct container {
    struct runtime *runtime;
    int listener, shim, output;
    bool reported;       /* the shim has said how the command ended */
    int doom;            /* a bell */
    struct meter *meter; /* once it has started */
};

static struct err *listen_for_shim(int work, int *listener)
{
    /* By way of the descriptor, since the folder's own path may be longer than a socket's can be. */
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_PATH, work);
    *listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (*listener < 0 || bind(*listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        fchmodat(work, SOCKET_PATH, 0666, 0) != 0 || listen(*listener, 1) != 0)
        return err_errno("cannot listen for the container");
    return NULL;
}

struct err *container_start(const struct site *site, const struct assignment *assignment, struct container **out)
{
    AUTO(container) container = memory_new(sizeof *container);
    *container = (struct container){ .listener = -1, .shim = -1, .output = -1, .doom = bell_new() };
    TRY(listen_for_shim(site->work, &container->listener));
    const struct resources needs = member_of(&assignment->spec, assignment->learner_number).needs;
    TRY(site_is_pod(site) ? runtime_join_pod(site, &assignment->spec, needs, &container->runtime)
                          : runtime_launch(site, &assignment->spec, &container->runtime));
    *out = TAKE(container);
    return NULL;
}

/* That is what ends the shim, and with it the container. */
static void hang_up(struct container *container)
{
    fd_cleanup(&container->listener);
    fd_cleanup(&container->shim);
}

void container_free(struct container *container)
{
    hang_up(container);
    runtime_cleanup(&container->runtime);
    meter_cleanup(&container->meter);
    fd_cleanup(&container->output);
    fd_cleanup(&container->doom);
    free(container);
}

struct err *container_await(struct container *container, int stop, struct reporter *reporter)
{
    struct runtime *runtime = container->runtime;
    AUTO_FD listener = fd_take(&container->listener);
    return runtime->ops->meet(runtime, listener, stop, reporter, &container->shim, &container->meter);
}

const char *container_image_id(const struct container *container)
{
    return container->runtime->image_id;
}

const struct meter *container_meter(const struct container *container)
{
    return container->meter;
}

void container_kill(const struct container *container)
{
    bell_ring(container->doom);
}

static struct err *send_order(const struct container *container, const struct layout *layout, int output)
{
    AUTO_BUF order = { 0 };
    buf_append(&order, LAYOUT_MODEL_DIR, sizeof LAYOUT_MODEL_DIR);
    buf_append(&order, SCRIPT, sizeof SCRIPT);
    buf_append(&order, buf_text(&container->runtime->preamble), container->runtime->preamble.length);
    for (size_t i = 0; i < layout->n_env; i++)
        buf_append(&order, layout->env[i], strlen(layout->env[i]) + 1);
    if (order.length > SHIM_ORDER_MAX)
        return err_new(ERR_INVALID, "the command and its variables are over %d KiB; " PHRASE_COMMAND_TOO_LONG,
                       SHIM_ORDER_MAX >> 10);
    bool sent = rights_send(container->shim, order.data, order.length, &output, 1);
    return sent ? NULL : err_errno("cannot pass the command to the container");
}

static struct err *begin_command(struct container *container, const struct layout *layout)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return err_errno("cannot make a pipe");
    container->output = ends[0];
    AUTO_FD theirs = ends[1];
    fchmod(theirs, 0622); /* so that the learner, who may be another user, can open /dev/stdout */
    fcntl(container->output, F_SETFL, O_NONBLOCK);
    return send_order(container, layout, theirs);
}

/* Gives what read() does. */
static ssize_t pump(int output, struct reporter *reporter)
{
    char block[64 * KIB];
    ssize_t count = read(output, block, sizeof block);
    if (count > 0)
        reporter_output(reporter, block, count);
    return count;
}

/* Returns when the shim has something to say, or the grace period is over. */
static void watch(const struct container *container, int stop, int grace_seconds, struct reporter *reporter,
                  struct command_end *end)
{
    enum { SHIM, OUTPUT, STOP, DOOM };
    const int shim = container->shim, output = container->output;
    struct pollfd sources[] = {
        { shim, POLLIN, 0 }, { output, POLLIN, 0 }, { stop, POLLIN, 0 }, { container->doom, POLLIN, 0 }
    };
    double deadline = 0;
    while (!end->killed) {
        int left_ms = end->stopped ? (int)ceil(1000 * fmax(deadline - clock_seconds(), 0)) : -1;
        if (poll(sources, COUNT(sources), left_ms) < 0)
            continue;
        if (sources[SHIM].revents)
            return;
        if (sources[OUTPUT].revents && pump(output, reporter) == 0)
            sources[OUTPUT].fd = -1;
        end->killed = left_ms == 0;
        if (sources[DOOM].revents) {
            send(shim, &(int){ SIGKILL }, sizeof(int), MSG_NOSIGNAL);
            sources[DOOM].fd = -1;
        }
        if (sources[STOP].revents) {
            reporter_say(reporter, "Stopping: the command gets SIGTERM now, and SIGKILL in %d s.", grace_seconds);
            send(shim, &(int){ SIGTERM }, sizeof(int), MSG_NOSIGNAL);
            sources[STOP].fd = -1;
            end->stopped = true;
            deadline = clock_seconds() + grace_seconds;
        }
    }
}

struct err *container_run(struct container *container, const struct layout *layout, int grace_seconds, int stop,
                          struct reporter *reporter, struct command_end *end)
{
    *end = (struct command_end){ 0 };
    TRY(begin_command(container, layout));
    reporter_post(reporter, ON_RUN);
    watch(container, stop, grace_seconds, reporter, end);
    end->ended_ms = clock_epoch_ms();

    /* A signal of ours that the shim never read makes the first recv() fail, with its report still to come. */
    struct shim_report report = { 0 };
    for (int tries = 0; tries < 2 && !container->reported; tries++)
        container->reported = recv(container->shim, &report, sizeof report, MSG_DONTWAIT) == sizeof report;
    end->out_of_memory =
        container->reported ? report.oom_kills > 0 : !end->killed && meter_saw_oom_kill(container->meter);
    end->exit_code = report.exit_code;
    end->cpu_seconds = (double)report.cpu_microseconds / 1e6;
    end->largest_process_bytes = report.largest_kib * KIB;
    end->abandoned = report.abandoned;
    hang_up(container);
    return NULL;
}

struct err *container_await_end(struct container *container, struct reporter *reporter, struct command_end *end)
{
    struct runtime *runtime = container->runtime;
    int runtime_code = runtime->ops->await_end(runtime);
    while (pump(container->output, reporter) > 0)
        ;
    reporter_end_output(reporter);
    if (runtime_code < 0 || (!container->reported && runtime_code != 128 + SIGKILL))
        return runtime->ops->complain(runtime, "the container broke down");
    if (!container->reported)
        end->exit_code = runtime_code;
    end->killed_from_outside = end->exit_code == 128 + SIGKILL && !end->killed && !end->out_of_memory;
    return NULL;
}
