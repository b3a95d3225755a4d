/* On one machine, the container is the work of a child process: see launcher/protocol.h. */
#include "runner/runtime.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"
#include "job/volumes.h"
#include "launcher/protocol.h"
#include "process/process.h"
#include "shim/protocol.h"

enum { START_SECONDS = 60 };

struct launcher {
    struct runtime base;
    struct process process;
    int notes;
    int complaints; /* what it, runc and the shim print */
    struct launcher_note last_note;
};

static int launcher_await_end(struct runtime *runtime)
{
    struct launcher *launcher = (struct launcher *)runtime;
    fd_cleanup(&launcher->notes);
    if (launcher->process.fd < 0)
        return -1;
    process_wait(&launcher->process, RUNTIME_END_SECONDS);
    return process_release(&launcher->process);
}

static struct err *launcher_complain(const struct runtime *runtime, const char *what)
{
    char text[2048] = "";
    bool any = pread(((const struct launcher *)runtime)->complaints, text, sizeof text - 1, 0) > 0;
    AUTO(arena) scratch = arena_new();
    return err_new(ERR_INTERNAL, "%s%s%s", what, any ? ": " : "", text_trim(scratch, text));
}

/* False once the launcher has hung up. */
static bool hear_note(struct launcher *launcher, struct reporter *reporter)
{
    struct launcher_note note;
    if (recv(launcher->notes, &note, sizeof note, 0) != sizeof note)
        return false;
    launcher->last_note = note;
    launcher->base.image_id = *note.image_id ? launcher->last_note.image_id : NULL;
    if (*note.text)
        reporter_say(reporter, "%s", note.text);
    return true;
}

static struct err *launcher_meet(struct runtime *runtime, int listener, int stop, struct reporter *reporter, int *shim,
                                 struct meter **meter)
{
    struct launcher *launcher = (struct launcher *)runtime;
    enum { NOTES, STOP, LISTENER, PROCESS };
    struct pollfd sources[] = { { launcher->notes, POLLIN, 0 },
                                { stop, POLLIN, 0 },
                                { listener, POLLIN, 0 },
                                { launcher->process.fd, POLLIN, 0 } };
    for (;;) {
        int seconds = START_SECONDS + launcher->last_note.patience_seconds;
        TEMP_FAILURE_RETRY(poll(sources, COUNT(sources), 1000 * seconds));
        if (!sources[NOTES].revents)
            break;
        if (!hear_note(launcher, reporter))
            sources[NOTES].fd = -1;
    }
    if (sources[STOP].revents)
        return err_new(ERR_CANCELLED, "told to stop");
    if (sources[LISTENER].revents && (*shim = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
        *meter = meter_attach(*shim);
        return NULL;
    }
    bool no_image = sources[PROCESS].revents && launcher_await_end(runtime) == LAUNCHER_EXIT_NO_IMAGE;
    return err_as(no_image ? ERR_NOT_FOUND : ERR_INTERNAL, launcher_complain(runtime, "the container did not start"));
}

static void launcher_free(struct runtime *runtime)
{
    struct launcher *launcher = (struct launcher *)runtime;
    launcher_await_end(runtime);
    fd_cleanup(&launcher->complaints);
    free(launcher);
}

static const struct runtime_ops launcher_ops = { launcher_meet, launcher_await_end, launcher_complain, launcher_free };

static const char **with_volumes(struct arena *arena, const char *const *argv, const struct manifest *spec)
{
    struct volume_binds binds = volume_binds(arena, spec);
    const char **words = NULL;
    size_t count = 0;
    while (*argv)
        *ARENA_PUSH(arena, words, count) = *argv++;
    for (const struct volume_bind *bind = binds.items; bind < binds.items + binds.count; bind++) {
        *ARENA_PUSH(arena, words, count) = bind->results ? LAUNCHER_WRITE : LAUNCHER_READ;
        *ARENA_PUSH(arena, words, count) = arena_printf(arena, "%s/%s", bind->volume, bind->folder);
        *ARENA_PUSH(arena, words, count) = bind->place;
    }
    *ARENA_PUSH(arena, words, count) = NULL;
    return words;
}

struct err *runtime_launch(const struct site *site, const struct manifest *spec, struct runtime **out)
{
    struct launcher *launcher = memory_new(sizeof *launcher);
    *launcher = (struct launcher){
        .base.ops = &launcher_ops, .process.fd = -1, .notes = -1, .complaints = memfd_create("complaints", MFD_CLOEXEC)
    };
    AUTO(runtime) runtime = &launcher->base;
    int ends[2];
    if (launcher->complaints < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return err_errno("cannot start the container");
    launcher->notes = ends[0];
    AUTO_FD theirs = ends[1];
    AUTO(arena) scratch = arena_new();
    struct process_spec child = { .argv = with_volumes(scratch, site->launcher, spec),
                                  .input = theirs,
                                  .output = launcher->complaints,
                                  .prepare = process_take_lock,
                                  .context = arena_printf(scratch, "/proc/self/fd/%d/" WORK_RUNTIME_LOCK, site->work) };
    TRY(process_start(&child, &launcher->process));
    *out = TAKE(runtime);
    return NULL;
}
