/* A job's log: the bytes of each attempt in turn, from the database or from the store. */
#include "db/logs.h"

#include <strings.h>

#include "api/call.h"
#include "base/text.h"

struct cursor {
    bool follow;
    struct learner_id learner; /* the attempt being read, or a number just past the last one read */
    int64_t offset;
};

static struct err *read_bytes(struct http_request *request, const struct learner_log *log, int64_t offset,
                              struct buf *out)
{
    if (!log->archived)
        return db_log_read(worker_of(request)->db, log->learner, offset, out);
    AUTO(arena) scratch = arena_new();
    struct store *store;
    TRY(api_store(request, &store));
    return store_read(store, JOB_SYSTEM_BUCKET, job_log_key(scratch, log->job_id, log->learner), NULL, offset,
                      MIN(log->bytes - offset, JOB_LOG_CHUNK_MAX), out);
}

static struct err *advance(struct http_request *request, struct cursor *cursor, struct buf *out, enum http_flow *flow)
{
    AUTO(arena) scratch = arena_new();
    struct learner_log log;
    bool job_over;
    TRY(db_log_find(worker_of(request)->db, scratch, call_of(request)->job.id, cursor->learner, &log, &job_over));
    if (log.learner.attempt) {
        cursor->learner = log.learner;
        if (cursor->offset < log.bytes)
            TRY(read_bytes(request, &log, cursor->offset, out));
        cursor->offset += (int64_t)out->length;
        if (cursor->offset < log.bytes)
            return NULL;
    }
    if (log.finished) {
        cursor->learner.attempt++;
        cursor->offset = 0;
    } else {
        *flow = cursor->follow && !job_over ? HTTP_WAIT : HTTP_END;
    }
    return NULL;
}

static struct err *next_piece(struct http_request *request, void *context, struct buf *out, enum http_flow *flow)
{
    struct cursor *cursor = context;
    struct err *err = advance(request, cursor, out, flow);
    if (!cursor->follow || !err_is(err, ERR_UNAVAILABLE))
        return err;
    /* People follow a log to wait for its job, so an outage must not look like the end. */
    err_free(err);
    buf_truncate(out, 0);
    *flow = HTTP_WAIT;
    return NULL;
}

struct err *api_logs(struct http_request *request)
{
    const char *follow = http_query(request, "follow");
    struct cursor *cursor = ARENA_NEW(request->arena, struct cursor, 1);
    cursor->learner.number = 1;
    cursor->follow = follow && (strcasecmp(follow, "true") == 0 || text_equal(follow, "1"));
    if (!cursor->follow && !text_empty(follow) && strcasecmp(follow, "false") != 0 && !text_equal(follow, "0"))
        return err_new(ERR_INVALID, "follow must be true or false");
    if (http_header(request, "Sec-WebSocket-Key"))
        return err_new(ERR_INVALID, "this release has no websocket; ask for ?follow=true over plain HTTP");
    struct http_stream stream = { .next = next_piece, .context = cursor, .length = -1, .type = TYPE_BYTES };
    stream.topic = call_of(request)->job.id;
    return http_respond_stream(request, stream);
}
