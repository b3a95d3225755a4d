/* The two downloads. Each reads the store a piece at a time, and so holds no thread while its client reads. */
#include <string.h>

#include "api/call.h"
#include "base/text.h"
#include "tree/tree.h"
#include "zip_stream/zip_stream.h"

enum { PIECE_BYTES = 2 << 20 };

static struct err *respond_zip(struct http_request *request, const char *what, struct http_stream stream)
{
    stream.type = TYPE_BYTES;
    stream.filename = arena_printf(request->arena, "%s-%s.zip", call_of(request)->job.id, what);
    return http_respond_stream(request, stream);
}

static struct err *next_of_definition(struct http_request *request, void *context, struct buf *out,
                                      enum http_flow *flow)
{
    const struct job *job = &call_of(request)->job;
    int64_t *offset = context;
    AUTO(arena) scratch = arena_new();
    struct store *store;
    TRY(api_store(request, &store));
    TRY(store_read(store, JOB_SYSTEM_BUCKET, job_definition_key(scratch, job->id), NULL, *offset,
                   MIN(job->definition_bytes - *offset, PIECE_BYTES), out));
    *offset += (int64_t)out->length;
    *flow = *offset < job->definition_bytes ? HTTP_MORE : HTTP_END;
    return NULL;
}

struct err *api_definition(struct http_request *request)
{
    struct http_stream stream = { .next = next_of_definition,
                                  .context = ARENA_NEW(request->arena, int64_t, 1),
                                  .length = call_of(request)->job.definition_bytes };
    return respond_zip(request, "definition", stream);
}

/* How far the zip of a job's results has got. */
struct packing {
    struct store *store;
    struct bucket_path results;
    struct zip_stream *zip;
    struct arena *page_arena;
    struct store_page page;
    size_t index;   /* of the object being packed */
    int64_t offset; /* in it */
};

static void release_packing(void *context)
{
    struct packing *packing = context;
    store_cleanup(&packing->store);
    zip_stream_cleanup(&packing->zip);
    arena_cleanup(&packing->page_arena);
}

static struct err *turn_page(struct packing *packing)
{
    AUTO(arena) old = packing->page_arena; /* holds `next` */
    packing->page_arena = arena_new();
    packing->index = 0;
    return store_list(packing->store, packing->results.bucket, packing->results.prefix, packing->page.next,
                      packing->page_arena, &packing->page);
}

static struct err *pack_piece(struct packing *packing, const char *job_id, struct buf *out)
{
    const struct store_object *object = &packing->page.objects[packing->index];
    AUTO(arena) scratch = arena_new();
    char *name;
    AUTO(err) unsafe = tree_clean_path(scratch, object->key + strlen(packing->results.prefix), &name);
    if (unsafe || !*name || text_ends_with(object->key, "/")) { /* no runner wrote it */
        packing->index++;
        return NULL;
    }
    if (packing->offset == 0)
        TRY(zip_stream_entry(packing->zip, arena_printf(scratch, "%s/%s", job_id, name), object->bytes,
                             object->modified_ms, out));
    AUTO_BUF piece = { 0 };
    if (object->bytes > 0)
        TRY(store_read(packing->store, packing->results.bucket, object->key, object->etag, packing->offset,
                       MIN(object->bytes - packing->offset, PIECE_BYTES), &piece));
    packing->offset += (int64_t)piece.length;
    if (packing->offset == object->bytes) {
        packing->index++;
        packing->offset = 0;
    }
    return piece.length > 0 ? zip_stream_data(packing->zip, piece.data, piece.length, out) : NULL;
}

static struct err *next_of_results(struct http_request *request, void *context, struct buf *out, enum http_flow *flow)
{
    struct packing *packing = context;
    const struct job *job = &call_of(request)->job;
    TRY(http_run_in(request, HTTP_SLOW));
    if (!packing->page_arena) {
        TRY(err_ignore(ERR_NOT_FOUND, turn_page(packing)));
        bool only_code = packing->page.count == 1 && text_ends_with(packing->page.objects[0].key, JOB_CODE_KEY);
        if ((packing->page.count == 0 || only_code) && !packing->page.next)
            return err_new(ERR_NOT_FOUND, "job %s is %s and has no results in s3://%s/%s", job->id,
                           job_status_name(job->status), packing->results.bucket, packing->results.prefix);
    }
    if (packing->index < packing->page.count)
        return pack_piece(packing, job->id, out);
    if (packing->page.next)
        return turn_page(packing);
    *flow = HTTP_END;
    return zip_stream_finish(packing->zip, out);
}

struct err *api_trained_model(struct http_request *request)
{
    const struct api *api = worker_of(request)->api;
    struct job *job = &call_of(request)->job;
    TRY(vault_unseal(&api->vault, request->arena, job->id, &job->spec));
    struct data_store results = job_results(request->arena, job->id, &job->spec);
    const struct address_guard *guard;
    TRY(access_guard(api, worker_of(request)->db, call_of(request)->job.owner, &guard));
    struct store_config config = job_store_config(&results.connection, &api->settings->store, guard);
    struct packing *packing = ARENA_NEW(request->arena, struct packing, 1);
    TRY(store_open(&config, &packing->store));
    packing->results = results.results;
    packing->zip = zip_stream_new();
    struct http_stream stream = {
        .next = next_of_results, .release = release_packing, .context = packing, .length = -1
    };
    return respond_zip(request, "trainedmodel", stream);
}
