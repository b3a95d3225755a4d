#include "cli/batch.h"

#include <fcntl.h>
#include <signal.h>

#include "base/file.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/path.h"
#include "cli/progress.h"

enum { FAILURES_SHOWN = 10 };

/* One for the process, as signals are. */
static struct run {
    struct batch *batch;
    int folder;
    atomic_size_t next;
    atomic_bool stop;
    volatile sig_atomic_t signal;
} run;

void batch_add(struct batch *batch, struct transfer transfer)
{
    *ARENA_PUSH(batch->arena, batch->items, batch->count) = transfer;
}

static bool dooms_the_others(const struct err *err)
{
    return err_is(err, ERR_UNAVAILABLE) || err_is(err, ERR_INTERNAL) || err_is(err, ERR_FORBIDDEN);
}

static void work(struct client *client)
{
    const struct carrier carrier = { client, run.folder, &run.stop };
    for (size_t index; !run.stop && (index = run.next++) < run.batch->count;) {
        struct transfer *transfer = &run.batch->items[index];
        if (transfer->err)
            continue;
        struct err *err = transfer_carry(&carrier, transfer);
        transfer->done = !err;
        transfer->err = err_ignore(ERR_CANCELLED, err);
        if (dooms_the_others(transfer->err))
            run.stop = true;
    }
}

static void *assist(void *client)
{
    work(client);
    client_free(client);
    return NULL;
}

static void on_signal(int number)
{
    run.signal = number;
    run.stop = true;
}

/* A signal has its effect once the drafts are gone. */
static void work_together(struct client *client, size_t assistants)
{
    static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
    struct sigaction before[COUNT(signals)];
    for (size_t i = 0; i < COUNT(signals); i++)
        if (sigaction(signals[i], NULL, &before[i]) == 0 && before[i].sa_handler != SIG_IGN)
            sigaction(signals[i], &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESETHAND }, NULL);
    pthread_t threads[PARALLEL_MAX];
    for (size_t i = 0; i < assistants; i++)
        threads[i] = thread_start(assist, client_copy(client));
    work(client);
    for (size_t i = 0; i < assistants; i++)
        pthread_join(threads[i], NULL);
    progress_end();
    for (size_t i = 0; i < COUNT(signals); i++)
        sigaction(signals[i], &before[i], NULL);
    if (run.signal)
        raise(run.signal);
}

static struct err *open_folder(const char *path, int *folder)
{
    TRY(file_make_folders(path, path_mode(0777)));
    *folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return *folder < 0 ? err_errno("cannot open %s", path) : NULL;
}

static struct err *move_all(struct batch *batch, struct client *client)
{
    AUTO_FD folder = -1;
    if (batch->folder)
        TRY(open_folder(batch->folder, &folder));
    run = (struct run){ .batch = batch, .folder = folder };
    int64_t total = 0;
    for (size_t i = 0; i < batch->count; i++)
        total += batch->items[i].err ? 0 : batch->items[i].bytes;
    progress_start(batch->items->upload ? "Uploading" : "Downloading", total);
    work_together(client, MIN(batch->count, (size_t)given.parallel) - 1);
    return NULL;
}

static struct err *gather_failures(struct batch *batch)
{
    bool upload = batch->items->upload;
    if (batch->count == 1 && !upload && !batch->items->inside)
        return TAKE(batch->items->err);
    AUTO_BUF lines = { 0 };
    size_t missing = 0, shown = 0;
    for (struct transfer *transfer = batch->items; transfer < batch->items + batch->count; transfer++) {
        AUTO(err) err = err_wrap(TAKE(transfer->err), "%s", upload ? transfer->path : transfer->name);
        missing += !transfer->done;
        if (err && shown++ < FAILURES_SHOWN)
            buf_printf(&lines, "\n  %s", text_printable(batch->arena, err->message));
    }
    if (missing == 0)
        return NULL;
    return err_new(ERR_INVALID, "%zu of %zu files could not be %s:%s", missing, batch->count,
                   upload ? "uploaded" : "downloaded", buf_text(&lines));
}

static void report(const struct batch *batch, bool whole)
{
    json_auto_t *files = json_array();
    for (const struct transfer *transfer = batch->items; transfer < batch->items + batch->count; transfer++)
        if (transfer->done && given.json)
            json_array_append_new(files,
                                  json_pack("{so so sI}", "name", output_string(transfer->name), "path",
                                            output_string(transfer->path), "bytes", (json_int_t)transfer->bytes));
        else if (transfer->done)
            printf("%s file: %s\n", transfer->upload ? "Uploaded" : "Downloaded",
                   text_printable(batch->arena, transfer->upload ? transfer->name : transfer->path));
    if (whole)
        output_done(json_pack("{sO}", "files", files));
}

struct err *batch_run(struct batch *batch, struct client *client)
{
    if (batch->count == 0)
        return err_new(ERR_INVALID, "there is no file there, only folders");
    struct err *unstarted = move_all(batch, client);
    AUTO(err) failures = gather_failures(batch);
    TRY(unstarted);
    if (!given.quiet)
        report(batch, !failures);
    return TAKE(failures);
}
