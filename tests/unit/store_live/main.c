/* Makes one call of store.h from the command line, with the keys in $ACCESS_KEY and $SECRET_KEY. SIGUSR1 cancels it.
 * A failure is printed as "KIND: message" and exits with FAILED, which no sanitizer does. After a success, stderr
 * gets the kernel's account of the process, with its peak memory. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/flags.h"
#include "base/text.h"
#include "store/store.h"

enum { FAILED = 10 };

static const char *const kind_names[ERR_KIND_COUNT] = {
    [ERR_INVALID] = "INVALID",     [ERR_UNAUTHORIZED] = "UNAUTHORIZED", [ERR_FORBIDDEN] = "FORBIDDEN",
    [ERR_NOT_FOUND] = "NOT_FOUND", [ERR_CONFLICT] = "CONFLICT",         [ERR_UNAVAILABLE] = "UNAVAILABLE",
    [ERR_CANCELLED] = "CANCELLED", [ERR_INTERNAL] = "INTERNAL",
};

struct order {
    const char *bucket, *key, *etag;
    int64_t offset, count;
};

static atomic_bool cancelled;

static void on_cancel(int signal)
{
    (void)signal;
    atomic_store(&cancelled, true);
}

static struct err *run_bucket(struct store *store, const struct order *order)
{
    return store_ensure_bucket(store, order->bucket);
}

/* For each object "BYTES MODIFIED ETAG KEY" and a NUL, and one more NUL after each page. */
static struct err *run_list(struct store *store, const struct order *order)
{
    AUTO(arena) arena = arena_new();
    struct store_page page = { 0 };
    do {
        TRY(store_list(store, order->bucket, order->key, page.next, arena, &page));
        for (size_t i = 0; i < page.count; i++) {
            const struct store_object *object = &page.objects[i];
            printf("%" PRId64 " %" PRId64 " %s %s%c", object->bytes, object->modified_ms, object->etag, object->key, 0);
        }
        putchar(0);
    } while (page.next);
    return NULL;
}

static struct err *print_key(void *out, const struct store_object *object)
{
    fprintf(out, "%s\n", object->key);
    return NULL;
}

static struct err *run_each(struct store *store, const struct order *order)
{
    return store_each(store, order->bucket, order->key, print_key, stdout);
}

static struct err *run_put(struct store *store, const struct order *order)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0)
        return err_errno("stdin");
    return store_put(store, order->bucket, order->key, STDIN_FILENO, order->count ? order->count : status.st_size);
}

static struct err *run_get(struct store *store, const struct order *order)
{
    return store_get(store, order->bucket, order->key, STDOUT_FILENO);
}

static struct err *run_read(struct store *store, const struct order *order)
{
    AUTO_BUF bytes = { 0 };
    TRY(store_read(store, order->bucket, order->key, order->etag, order->offset, order->count, &bytes));
    return file_write_all(STDOUT_FILENO, bytes.data, bytes.length);
}

static struct err *run_delete(struct store *store, const struct order *order)
{
    return store_delete(store, order->bucket, order->key);
}

static const struct verb {
    const char *name;
    struct err *(*run)(struct store *, const struct order *);
} verbs[] = {
    { "bucket", run_bucket }, { "list", run_list }, { "each", run_each },     { "put", run_put },
    { "get", run_get },       { "read", run_read }, { "delete", run_delete },
};

static struct err *run(int argc, char **argv)
{
    struct store_config config = { .access_key = getenv("ACCESS_KEY"),
                                   .secret_key = getenv("SECRET_KEY"),
                                   .cancel = &cancelled };
    struct order order = { .key = "" };
    const struct flag flags[] = {
        { .name = "endpoint", .value = "URL", .text = &config.endpoint },
        { .name = "region", .value = "NAME", .text = &config.region },
        { .name = "ca-file", .value = "FILE", .text = &config.ca_file },
        { .name = "patience", .value = "SECONDS", .number = &config.patience_seconds, .max = 3600 },
        { .name = "bucket", .value = "NAME", .text = &order.bucket },
        { .name = "key", .value = "KEY", .text = &order.key },
        { .name = "etag", .value = "ETAG", .text = &order.etag },
        { .name = "offset", .value = "BYTES", .integer = &order.offset, .max = 1e15 },
        { .name = "count", .value = "BYTES", .integer = &order.count, .max = 1e15 },
        { 0 },
    };
    AUTO(arena) arena = arena_new();
    AUTO(store) store = NULL;
    struct words words;
    TRY(flags_parse(arena, flags, argc - 1, argv + 1, &words));
    TRY(store_open(&config, &store));
    for (const struct verb *verb = verbs; verb < verbs + COUNT(verbs); verb++)
        if (words.count == 1 && order.bucket && text_equal(words.items[0], verb->name))
            return verb->run(store, &order);
    return err_new(ERR_INTERNAL, "give one verb and --bucket");
}

int main(int argc, char **argv)
{
    signal(SIGUSR1, on_cancel);
    AUTO(err) err = run(argc, argv);
    AUTO_BUF status = { 0 };
    if (!err)
        err = file_read("/proc/self/status", MIB, &status);
    if (err)
        fprintf(stderr, "%s: %s\n", kind_names[err->kind], err->message);
    else
        fputs(buf_text(&status), stderr);
    return err ? FAILED : 0;
}
