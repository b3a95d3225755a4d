/* Bringing in what the command needs. None of the user's code has run yet, but every name here is the user's. */
#include "runner/attempt.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "model_zip/model_zip.h"
#include "tree/tree.h"

/* The platform's store is being started again; one of the user's that does not answer is more likely a typo. */
enum { PLATFORM_PATIENCE_SECONDS = 300, OUTSIDE_PATIENCE_SECONDS = 10 };

struct err *stage_folders(struct attempt *attempt)
{
    const struct layout *layout = &attempt->layout;
    const char *const folders[] = { LAYOUT_MODEL_DIR, layout->data_dir, layout->checkpoint_dir,
                                    arena_printf(attempt->arena, "%s/learner-%d", layout->result_dir,
                                                 attempt->assignment.learner_number) };
    for (size_t i = 0; i < COUNT(folders); i++) {
        AUTO_FD folder = -1;
        TRY(err_wrap(tree_make_folder(attempt->root, folders[i], &folder), "%s", folders[i]));
    }
    AUTO_FD marker = -1;
    AUTO_FD log = -1;
    TRY(tree_create_file(attempt->root, arena_printf(attempt->arena, LAYOUT_JOB_DIR "/%s", attempt->assignment.job_id),
                         0644, &marker));
    TRY(tree_create_file(attempt->root, LAYOUT_LOG_DIR "/" LAYOUT_LOG_NAME, 0644, &log));
    TRY(tree_create_link(attempt->root, LAYOUT_JOB_DIR "/latest-log", LAYOUT_LOG_DIR "/" LAYOUT_LOG_NAME));
    fcntl(log, F_SETFL, O_APPEND);
    reporter_mirror(attempt->reporter, fd_take(&log));
    reporter_say(attempt->reporter, "Job %s, attempt %d", attempt->assignment.job_id,
                 attempt->assignment.attempt_number);
    return NULL;
}

struct err *stage_zip(struct attempt *attempt)
{
    TRY(attempt_scratch_file(attempt, &attempt->zip));
    return err_wrap(link_download(attempt->link, RUNNER_ROUTE_DEFINITION, attempt->zip, &attempt->stop->asked),
                    "fetch the zip");
}

struct err *stage_code(struct attempt *attempt)
{
    AUTO_FD model = -1;
    AUTO(model_zip) code = NULL;
    TRY(model_zip_open(attempt->zip, &code));
    const char *folder = model_zip_folder_named(code, attempt->assignment.spec.command);
    TRY(tree_make_folder(attempt->root, arena_printf(attempt->arena, LAYOUT_MODEL_DIR "/%s", folder), &model));
    return model_zip_unpack(code, model);
}

static struct err *open_store(const struct attempt *attempt, const struct connection *connection, struct store **store)
{
    struct store_config config =
        job_store_config(connection, &attempt->assignment.platform_store, &attempt->assignment.guard);
    config.patience_seconds = connection->endpoint ? OUTSIDE_PATIENCE_SECONDS : PLATFORM_PATIENCE_SECONDS;
    config.cancel = &attempt->stop->asked;
    return store_open(&config, store);
}

struct tally {
    int64_t files, bytes;
};

struct fetch {
    struct store *store;
    struct bucket_path from;
    int folder;
    struct tally *tally;
};

static struct err *fetch_object(const struct fetch *fetch, const struct store_object *object)
{
    const char *path = object->key + strlen(fetch->from.prefix);
    AUTO_FD fd = -1;
    if (!*path || text_ends_with(path, "/"))
        return tree_make_folder(fetch->folder, path, &fd);
    TRY(tree_create_file(fetch->folder, path, 0644, &fd));
    fetch->tally->files++;
    fetch->tally->bytes += object->bytes;
    return store_get(fetch->store, fetch->from.bucket, object->key, fd);
}

static struct err *fetch_or_name(void *fetch, const struct store_object *object)
{
    return err_wrap(fetch_object(fetch, object), "the object '%s'", object->key);
}

static struct err *fetch_all(struct attempt *attempt, struct store *store, struct bucket_path from, const char *to,
                             struct tally *tally)
{
    AUTO_FD folder = -1;
    TRY(tree_make_folder(attempt->root, to, &folder));
    return store_each(store, from.bucket, from.prefix, fetch_or_name, &(struct fetch){ store, from, folder, tally });
}

static struct err *restore_checkpoints(struct attempt *attempt, struct store *store)
{
    struct bucket_path from = attempt->results.results;
    from.prefix = arena_printf(attempt->arena, "%s" JOB_CHECKPOINT_PREFIX, from.prefix);
    struct tally tally = { 0 };
    TRY(fetch_all(attempt, store, from, attempt->layout.checkpoint_dir, &tally));
    if (tally.files > 0)
        reporter_say(attempt->reporter, "CHECKPOINT_DIR holds the %ld files of an earlier attempt", (long)tally.files);
    return NULL;
}

/* Storing the code now also shows, before any training is spent, that the results can be stored. */
static struct err *prepare_results(struct attempt *attempt)
{
    struct bucket_path to = attempt->results.results;
    const char *key = arena_printf(attempt->arena, "%s" JOB_CODE_KEY, to.prefix);
    int64_t bytes = lseek(attempt->zip, 0, SEEK_END);
    AUTO(store) store = NULL;
    TRY(open_store(attempt, &attempt->results.connection, &store));
    TRY(store_put_making_bucket(store, to.bucket, key, attempt->zip, bytes));
    attempt->results_writable = true;
    return attempt->assignment.attempt_number > 1 ? restore_checkpoints(attempt, store) : NULL;
}

struct err *stage_results(struct attempt *attempt)
{
    return err_wrap(prepare_results(attempt), "training_results");
}

static struct err *fetch_store(struct attempt *attempt, const struct data_store *from, const char *to)
{
    AUTO(store) store = NULL;
    struct tally tally = { 0 };
    TRY(open_store(attempt, &from->connection, &store));
    TRY(fetch_all(attempt, store, from->data, to, &tally));
    reporter_say(attempt->reporter, "Fetched %ld files, %s, from s3://%s/%s to %s%s", (long)tally.files,
                 text_from_bytes(attempt->arena, tally.bytes), from->data.bucket, from->data.prefix, to,
                 tally.files == 0 ? "; is the data somewhere else?" : "");
    return NULL;
}

struct err *stage_data(struct attempt *attempt)
{
    const struct manifest *spec = &attempt->assignment.spec;
    for (size_t i = 0; i < spec->n_stores; i++)
        if (spec->stores[i].data.bucket && spec->stores[i].type != STORE_MOUNT_VOLUME)
            TRY(err_wrap(fetch_store(attempt, &spec->stores[i], attempt->layout.store_dirs[i]),
                         "data_stores[%zu].training_data", i));
    return NULL;
}
