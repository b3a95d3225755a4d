/* /v1/data: a user's data in the platform's store, for those who have no keys to it. */
#include <string.h>
#include <sys/statvfs.h>

#include "api/folder.h"
#include "api/reach.h"
#include "base/file.h"
#include "base/text.h"

#define OBJECT_BYTES_MAX (64 * GIB)

/* The route's bucket and key, if the user may reach them. */
static struct err *locate(struct http_request *request, const char *key, struct bucket_path *path)
{
    TRY(http_run_in(request, HTTP_SLOW));
    *path = (struct bucket_path){ call_of(request)->words[0], key };
    return reach_check(worker_of(request)->db, call_of(request)->user, *path, REACH_HERE);
}

/* The store's own words would name its address, which is no business of the user's. */
static struct err *if_missing(struct err *err, const char *bucket, const char *key)
{
    if (!err_is(err, ERR_NOT_FOUND))
        return err;
    err_free(err);
    if (!key)
        return err_new(ERR_NOT_FOUND, "there is no bucket '%s'; `ffdl data ls` shows the ones that there are", bucket);
    return err_new(ERR_NOT_FOUND, "there is no object '%s/%s'; `ffdl data ls %s` shows the ones that there are", bucket,
                   key, bucket);
}

struct err *api_buckets(struct http_request *request)
{
    struct store *store;
    struct store_names names;
    TRY(api_store(request, &store));
    TRY(store_buckets(store, request->arena, &names));
    json_t *buckets = json_array();
    for (size_t i = 0; i < names.count; i++)
        if (!reach_hides_bucket(names.items[i]))
            json_array_append_new(buckets, json_pack("{ss}", "name", names.items[i]));
    reply_json(request, 200, json_pack("{so}", "buckets", buckets));
    return NULL;
}

struct err *api_objects(struct http_request *request)
{
    struct folder folder = { 0 };
    struct store_page page;
    TRY(locate(request, "", &folder.path));
    TRY(if_missing(folder_page(request, &folder, &page), folder.path.bucket, NULL));
    TRY(reach_sift(worker_of(request)->db, call_of(request)->user, &page));
    json_t *objects = json_array();
    for (const struct store_object *object = page.objects; object < page.objects + page.count; object++)
        json_array_append_new(objects,
                              json_pack("{ss sI sI ss}", "key", object->key, "bytes", (json_int_t)object->bytes,
                                        "modified", (json_int_t)object->modified_ms, "etag", object->etag));
    reply_json(request, 200, json_pack("{so ss*}", "objects", objects, "next", page.next));
    return NULL;
}

struct err *api_object(struct http_request *request)
{
    struct bucket_path at;
    TRY(locate(request, call_of(request)->words[1], &at));
    return if_missing(folder_send(request, &(struct folder){ .path = { at.bucket, "" } }, at.prefix), at.bucket,
                      at.prefix);
}

static struct err *put_with_body(struct http_request *request)
{
    const struct call *call = call_of(request);
    const struct http_upload *body = call->kept;
    const char *bucket = call->words[0], *key = call->words[1];
    struct store *store;
    TRY(api_store(request, &store));
    TRY(store_put_making_bucket(store, bucket, key, body->fd, body->bytes));
    reply_json(request, 200, json_pack("{ss ss sI}", "bucket", bucket, "key", key, "bytes", (json_int_t)body->bytes));
    return NULL;
}

/* The body waits in a file, on a disk that the database and the store may share; the store then needs as much again. */
static int64_t room_for_a_body(void)
{
    struct statvfs disk;
    if (statvfs(file_temporary_folder(), &disk) != 0)
        return OBJECT_BYTES_MAX;
    return MIN(OBJECT_BYTES_MAX, (int64_t)(disk.f_bavail * disk.f_frsize / 2));
}

struct err *api_object_put(struct http_request *request)
{
    struct bucket_path at;
    TRY(locate(request, call_of(request)->words[1], &at));
    if (text_ends_with(at.prefix, "/"))
        return err_new(ERR_INVALID, "the key ends with a slash; add the file's name");
    TRY(store_check_key(at.bucket, at.prefix));
    struct http_upload *body = call_of(request)->kept = ARENA_NEW(request->arena, struct http_upload, 1);
    body->limit = room_for_a_body();
    body->name =
        body->limit < OBJECT_BYTES_MAX ? "the object, which may take half of the server's free disk," : "the object";
    return http_expect_file(request, body, put_with_body);
}
