/* Uploading what the job left. The job chose every name, link and mode here, and the runner may be root. */
#include "runner/attempt.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "tree/tree.h"

#define RESULT_BYTES_MAX (1024 * GIB)
enum { RESULT_FILES_MAX = 1000000, OMISSIONS_SHOWN = 20 };

struct upload {
    struct attempt *attempt;
    struct store *store;
    const char *folder, *prefix; /* of the tree being walked */
    int64_t files, bytes, omissions;
    struct err *fault; /* the first that did not stop the rest */
};

static void omit(struct upload *upload, const char *path, const char *why)
{
    if (upload->omissions++ < OMISSIONS_SHOWN)
        reporter_say(upload->attempt->reporter, "Not stored: %s: %s", path, why);
}

/* One file's or folder's fault must not cost the others. The store's own, and our limit, end the upload. */
static struct err *carry_on(struct upload *upload, struct err *err)
{
    if (!err || err->kind == ERR_UNAVAILABLE || err->kind == ERR_FORBIDDEN || upload->files > RESULT_FILES_MAX)
        return err;
    if (upload->fault)
        err_free(err);
    else
        upload->fault = err;
    return NULL;
}

/* Our log goes up last, and would replace a file of the job's own that had its key. */
static const char *spare_from_log(struct upload *upload, struct arena *arena, const char *path, const char *key)
{
    const char *name = key + strlen(upload->attempt->results.results.prefix);
    const char *learners =
        arena_printf(arena, "learner-%d/" LAYOUT_LOG_NAME, upload->attempt->assignment.learner_number);
    if (!text_equal(name, LAYOUT_LOG_NAME) && !text_equal(name, learners))
        return key;
    reporter_say(upload->attempt->reporter, "%s is stored as %s.own, since this log takes its name", path, name);
    return arena_printf(arena, "%s.own", key);
}

static bool is_untouched_log(const struct upload *upload, const char *path, const struct stat *status)
{
    int64_t bytes;
    reporter_spool(upload->attempt->reporter, &bytes);
    return text_equal(path, LAYOUT_LOG_DIR "/" LAYOUT_LOG_NAME) &&
           (!S_ISREG(status->st_mode) || status->st_size == bytes);
}

static struct err *upload_file(struct upload *upload, const char *path, const char *key)
{
    AUTO_FD fd = -1;
    AUTO(err) refusal = tree_open_file(upload->attempt->root, path, &fd);
    if (err_is(refusal, ERR_INVALID)) {
        omit(upload, path, refusal->message);
        return NULL;
    }
    TRY(TAKE(refusal));
    int64_t bytes = lseek(fd, 0, SEEK_END);
    if (++upload->files > RESULT_FILES_MAX || bytes > RESULT_BYTES_MAX - upload->bytes)
        return err_new(ERR_INVALID, "a job may leave at most %d files and 1 TiB; leave less", RESULT_FILES_MAX);
    upload->bytes += bytes;
    return store_put(upload->store, upload->attempt->results.results.bucket, key, fd, bytes);
}

static struct err *upload_entry(void *context, struct tree_entry *entry)
{
    struct upload *upload = context;
    AUTO(arena) scratch = arena_new();
    const char *path = arena_printf(scratch, "%s/%s", upload->folder, entry->path);
    const char *key = arena_printf(scratch, "%s%s", upload->prefix, entry->path);
    if (entry->enter || is_untouched_log(upload, path, &entry->status))
        return NULL;
    if (S_ISDIR(entry->status.st_mode))
        omit(upload, path, "folders this deep are not entered");
    else if (strlen(key) > STORE_KEY_MAX || !text_is_utf8(key))
        omit(upload, path, "a key in a bucket must be UTF-8, and at most 1024 bytes");
    else
        return carry_on(upload,
                        err_wrap(upload_file(upload, path, spare_from_log(upload, scratch, path, key)), "%s", path));
    return NULL;
}

static struct err *upload_tree(struct upload *upload, const char *folder, const char *prefix)
{
    struct attempt *attempt = upload->attempt;
    AUTO_FD fd = -1;
    TRY(err_wrap(err_ignore(ERR_NOT_FOUND, tree_open_folder(attempt->root, folder, &fd)), "%s", folder));
    upload->folder = folder;
    upload->prefix = arena_printf(attempt->arena, "%s%s", attempt->results.results.prefix, prefix);
    return fd < 0 ? NULL : tree_walk(fd, upload_entry, upload);
}

/* A job may close a file even to its owner, and that is who we are unless we are root. */
static struct err *reopen_entry(void *context, struct tree_entry *entry)
{
    (void)context;
    mode_t mode = entry->status.st_mode, needed = S_ISDIR(mode) ? S_IRUSR | S_IXUSR : S_ISREG(mode) ? S_IRUSR : 0;
    if ((mode & needed) != needed)
        fchmodat(entry->folder, entry->name, S_IRWXU, 0);
    return NULL;
}

static struct err *prune_checkpoint(void *context, const struct store_object *object)
{
    const struct upload *upload = context;
    const struct attempt *attempt = upload->attempt;
    struct bucket_path results = attempt->results.results;
    const char *name = object->key + strlen(results.prefix) + strlen(JOB_CHECKPOINT_PREFIX);
    AUTO(arena) scratch = arena_new();
    AUTO_FD fd = -1;
    AUTO(err) absent =
        tree_open_file(attempt->root, arena_printf(scratch, "%s/%s", attempt->layout.checkpoint_dir, name), &fd);
    return err_is(absent, ERR_INVALID) ? store_delete(upload->store, results.bucket, object->key) : NULL;
}

/* The next attempt gets all that is in the bucket, and must not get what this one has deleted. */
static struct err *prune_checkpoints(struct upload *upload)
{
    struct bucket_path results = upload->attempt->results.results;
    const char *prefix = arena_printf(upload->attempt->arena, "%s" JOB_CHECKPOINT_PREFIX, results.prefix);
    return store_each(upload->store, results.bucket, prefix, prune_checkpoint, upload);
}

static struct err *upload_trees(struct upload *upload)
{
    struct attempt *attempt = upload->attempt;
    if (geteuid() != 0)
        TRY(carry_on(upload, tree_walk(attempt->root, reopen_entry, NULL)));
    TRY(carry_on(upload, upload_tree(upload, LAYOUT_LOG_DIR, "")));
    if (attempt->layout.results_in_volume)
        reporter_say(attempt->reporter, "RESULT_DIR is a volume, and its files stay there");
    else
        TRY(carry_on(upload, upload_tree(upload, attempt->layout.result_dir, "")));
    TRY(carry_on(upload, upload_tree(upload, attempt->layout.checkpoint_dir, JOB_CHECKPOINT_PREFIX)));
    return upload->fault || attempt->assignment.attempt_number == 1 ? NULL : prune_checkpoints(upload);
}

struct err *publish_files(struct attempt *attempt, struct store *store)
{
    struct upload upload = { .attempt = attempt, .store = store };
    struct bucket_path to = attempt->results.results;
    struct err *err = upload_trees(&upload);
    AUTO(err) fault = upload.fault;
    if (upload.omissions > OMISSIONS_SHOWN)
        reporter_say(attempt->reporter, "Not stored: %ld more", (long)upload.omissions - OMISSIONS_SHOWN);
    if (err || fault)
        return err ? err : TAKE(fault);
    reporter_say(attempt->reporter, "Stored %ld files, %s, in s3://%s/%s", (long)upload.files,
                 text_from_bytes(attempt->arena, upload.bytes), to.bucket, to.prefix);
    return NULL;
}

struct err *publish_log(struct attempt *attempt, struct store *store)
{
    int64_t bytes;
    int log = reporter_spool(attempt->reporter, &bytes);
    AUTO_FD whole = -1;
    if (attempt->assignment.attempt_number > 1) { /* only the API has the earlier attempts' part */
        TRY(reporter_flush(attempt->reporter));
        TRY(attempt_scratch_file(attempt, &whole));
        TRY(link_download(attempt->link, RUNNER_ROUTE_LOG, whole, NULL));
        log = whole;
        bytes = lseek(whole, 0, SEEK_END);
    }
    /* FfDL keeps it in both places. */
    struct bucket_path to = attempt->results.results;
    TRY(store_put(store, to.bucket, arena_printf(attempt->arena, "%s" LAYOUT_LOG_NAME, to.prefix), log, bytes));
    return store_put(
        store, to.bucket,
        arena_printf(attempt->arena, "%slearner-%d/" LAYOUT_LOG_NAME, to.prefix, attempt->assignment.learner_number),
        log, bytes);
}
