/* The manifest's `data_stores`. */
#include "manifest/reading.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

#define BUCKET_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
enum { BUCKET_MAX = 255, CONTAINER_MAX = 512, CONNECTION_VALUE_MAX = 2048 };

const char *const store_type_names[] = { "mount_cos", "s3_datastore", "swift_datastore", "mount_volume", NULL };

static struct err *read_prefix(struct arena *arena, const struct yml *node, char *path, const char **prefix)
{
    *prefix = "";
    for (char *rest, *part = strtok_r(path, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
        if (text_equal(part, ".") || text_equal(part, ".."))
            return yml_refuse(node, "'%s' has no meaning in a bucket; write the prefix out in full", part);
        *prefix = arena_printf(arena, "%s%s/", *prefix, part);
    }
    return NULL;
}

static struct err *read_container(const struct reading *reading, const struct yml *block, struct bucket_path *out)
{
    if (!block)
        return NULL;
    if (block->kind == YML_SCALAR)
        return yml_refuse(block, "the bucket goes one level down: write `%s: {container: %.80s}`", block->key,
                          block->text);
    const struct yml *node;
    const char *text = "";
    TRY(reading_keys(reading, block, (const char *const[]){ "container", NULL }));
    TRY(yml_require(block, "container", "my-bucket", &node));
    TRY(reading_text(node, CONTAINER_MAX, &text));
    char *path = text_trim(reading->arena, text);
    if (strncasecmp(path, "s3://", strlen("s3://")) == 0)
        path += strlen("s3://");
    size_t length = strcspn(path, "/");
    if (!isalnum((unsigned char)*path) || length > BUCKET_MAX || strspn(path, BUCKET_CHARACTERS) != length)
        return yml_refuse(node,
                          "'%.80s' is not a bucket's name; start with a letter or digit, go on with those, '-', '_' "
                          "and '.', and add /prefix for a part of the bucket",
                          text);
    out->bucket = arena_copy(reading->arena, path, length);
    return read_prefix(reading->arena, node, path + length, &out->prefix);
}

static struct err *read_endpoint(struct arena *arena, const struct yml *node, const char **endpoint)
{
    const char *text = "";
    TRY(reading_text(node, CONNECTION_VALUE_MAX, &text));
    char *url = text_trim(arena, text);
    if (strchr(url, '@'))
        return yml_refuse(node, "keys do not belong in the address; give them as user_name and password");
    if (!text_starts_with(url, "http://") && !text_starts_with(url, "https://"))
        return yml_refuse(node, "'%.80s' is not an address; start it with https:// or http://", url);
    while (text_ends_with(url, "/"))
        url[strlen(url) - 1] = '\0';
    const char *host = strchr(url, ':') + strspn(strchr(url, ':'), ":/");
    if (strpbrk(host, "/?# "))
        return yml_refuse(node, "give only the host and port here, and the bucket as a `container`");
    /* FfDL's bundled store, which nearly all of its examples name. */
    bool bundled = text_equal(arena_copy(arena, host, strcspn(host, ":/")), "s3.default.svc.cluster.local");
    *endpoint = bundled ? NULL : url;
    return NULL;
}

static struct err *read_connection(const struct reading *reading, const struct yml *block, struct connection *out)
{
    if (!block)
        return NULL;
    const struct yml *url, *user, *password;
    TRY(reading_keys(reading, block,
                     (const char *const[]){ "auth_url", "user_name", "password", "region", "type", NULL }));
    TRY(yml_require(block, "auth_url", "https://s3.us-east-1.amazonaws.com", &url));
    TRY(read_endpoint(reading->arena, url, &out->endpoint));
    if (!out->endpoint)
        return NULL;
    TRY(yml_require(block, "user_name", "ACCESS_KEY", &user));
    TRY(yml_require(block, "password", "SECRET_KEY", &password));
    TRY(reading_text(user, CONNECTION_VALUE_MAX, &out->access_key));
    TRY(reading_text(password, CONNECTION_VALUE_MAX, &out->secret_key));
    return reading_text(yml_get(block, "region"), CONNECTION_VALUE_MAX, &out->region);
}

static struct err *read_store(const struct reading *reading, const struct yml *node, struct data_store *store)
{
    static const char *const keys[] = { "id", "type", "training_data", "training_results", "connection", NULL };
    const struct yml *connection = yml_get(node, "connection"), *data = yml_get(node, "training_data");
    int type = STORE_MOUNT_COS;
    TRY(reading_keys(reading, node, keys));
    TRY(reading_text(yml_get(node, "id"), MANIFEST_NAME_MAX, &store->id));
    TRY(yml_choice(yml_get(node, "type"), store_type_names, &type));
    TRY(yml_choice(yml_get(connection, "type"), store_type_names, &type));
    store->type = type;
    if (!yml_get(node, "training_results"))
        TRY(yml_require(node, "training_data", "{container: my-bucket}", &data));
    TRY(read_container(reading, data, &store->data));
    TRY(read_container(reading, yml_get(node, "training_results"), &store->results));
    return read_connection(reading, connection, &store->connection);
}

struct err *reading_stores(const struct reading *reading, const struct yml *list, struct manifest *manifest)
{
    if (!list)
        return NULL;
    TRY(yml_expect(list, YML_LIST));
    if (list->count > MANIFEST_STORES_MAX)
        return yml_refuse(list, "more than the limit of %d stores; name fewer", MANIFEST_STORES_MAX);
    manifest->stores = ARENA_NEW(reading->arena, struct data_store, list->count);
    manifest->n_stores = list->count;
    bool has_results = false;
    for (size_t i = 0; i < list->count; i++) {
        struct data_store *store = &manifest->stores[i];
        store->id = i == 0 ? "data" : arena_printf(reading->arena, "data-%zu", i + 1);
        TRY(read_store(reading, list->items[i], store));
        if (store->results.bucket && has_results)
            return yml_refuse(yml_get(list->items[i], "training_results"),
                              "an earlier store takes the results already; keep one training_results");
        has_results = has_results || store->results.bucket;
    }
    return NULL;
}
