/* The manifest's `data_stores`. */
#include "manifest/reading.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

#define BUCKET_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
enum { BUCKET_MAX = 255, CONTAINER_MAX = 512 };

const char *path_as_prefix(struct arena *arena, const char *path)
{
    const char *prefix = "";
    for (char *rest, *part = strtok_r(arena_strdup(arena, path), "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
        if (text_equal(part, ".") || text_equal(part, ".."))
            return NULL;
        prefix = arena_printf(arena, "%s%s/", prefix, part);
    }
    return prefix;
}

static struct err *parse_container(struct arena *arena, const char *text, struct bucket_path *out)
{
    const char *path = text_trim(arena, text);
    if (strncasecmp(path, "s3://", strlen("s3://")) == 0)
        path += strlen("s3://");
    size_t length = strcspn(path, "/");
    if (!isalnum((unsigned char)*path) || length > BUCKET_MAX || strspn(path, BUCKET_CHARACTERS) != length)
        return err_new(ERR_INVALID,
                       "'%.80s' is not a bucket's name; start with a letter or digit, go on with those, '-', '_' "
                       "and '.', and add /prefix for a part of the bucket",
                       text);
    const char *prefix = path_as_prefix(arena, path + length);
    if (!prefix)
        return err_new(ERR_INVALID, "'.' or '..' has no meaning in a bucket; write the prefix out in full");
    *out = (struct bucket_path){ arena_copy(arena, path, length), prefix };
    return NULL;
}

static void read_container(const struct reading *reading, const struct yml *block, struct bucket_path *out)
{
    if (block && block->kind == YML_SCALAR) {
        findings_refuse(reading->findings, block, "the bucket goes one level down: write `%s: {container: %.80s}`",
                        block->key, block->text);
        reading->findings->mistyped = true;
        return;
    }
    if (!reading_keys(reading, block, WORDS("container")))
        return;
    const struct yml *node = reading_require(reading, block, "container", "my-bucket");
    const char *text = reading_text(reading, node, CONTAINER_MAX);
    if (text)
        findings_check(reading->findings, node, parse_container(reading->arena, text, out));
}

static void read_store(const struct reading *reading, const struct yml *node, struct data_store *store)
{
    if (!reading_keys(reading, node, WORDS("id", "type", "training_data", "training_results", "connection")))
        return;
    const struct yml *results = yml_get(node, "training_results");
    const struct yml *data = results ? yml_get(node, "training_data")
                                     : reading_require(reading, node, "training_data", "{container: my-bucket}");
    store->id = reading_text(reading, yml_get(node, "id"), MANIFEST_NAME_MAX) ?: store->id;
    read_container(reading, data, &store->data);
    read_container(reading, results, &store->results);
    reading_connection(reading, node, store);
}

void reading_stores(const struct reading *reading, const struct yml *list, struct manifest *manifest)
{
    if (!reading_is(reading, list, YML_LIST))
        return;
    if (list->count > MANIFEST_STORES_MAX) {
        findings_refuse(reading->findings, list, "more than the limit of %d stores; name fewer", MANIFEST_STORES_MAX);
        return;
    }
    manifest->stores = ARENA_NEW(reading->arena, struct data_store, list->count);
    manifest->n_stores = list->count;
    bool has_results = false;
    for (size_t i = 0; i < list->count; i++) {
        struct data_store *store = &manifest->stores[i];
        store->id = i == 0 ? "data" : arena_printf(reading->arena, "data-%zu", i + 1);
        read_store(reading, list->items[i], store);
        if (store->results.bucket && has_results)
            findings_refuse(reading->findings, yml_get(list->items[i], "training_results"),
                            "an earlier store takes the results already; keep one training_results");
        has_results = has_results || store->results.bucket;
    }
}
