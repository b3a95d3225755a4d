/* A job's log: as bytes, and as FfDL's LogLine records. */
#include "api/reading.h"
#include "base/text.h"
#include "joblog/joblog.h"

static struct err *get_store(void *request, struct store **store)
{
    return api_store(request, store);
}

/* Good for one step, since the next may run on another worker. */
static struct joblog log_of(struct http_request *request)
{
    return (struct joblog){
        .job_id = call_of(request)->job.id, .db = worker_of(request)->db, .get_store = get_store, .context = request
    };
}

struct cursor {
    bool follow;
    int64_t offset;
};

static struct err *advance(struct http_request *request, struct cursor *cursor, struct buf *out, enum http_flow *flow)
{
    const struct joblog log = log_of(request);
    enum joblog_rest rest;
    TRY(joblog_read(&log, cursor->offset, out, &rest));
    cursor->offset += (int64_t)out->length;
    *flow = rest == JOBLOG_MORE ? HTTP_MORE : rest == JOBLOG_AWAITED && cursor->follow ? HTTP_WAIT : HTTP_END;
    return NULL;
}

static struct err *next_bytes(struct http_request *request, void *context, struct buf *out, enum http_flow *flow)
{
    struct cursor *cursor = context;
    struct err *err = advance(request, cursor, out, flow);
    return cursor->follow ? reading_outlast(err, out, flow) : err;
}

struct err *api_logs(struct http_request *request)
{
    struct cursor *cursor = ARENA_NEW(request->arena, struct cursor, 1);
    TRY(reading_follows(request, &cursor->follow));
    const char *offset = http_query(request, "offset");
    if (!text_empty(offset) && (!text_to_int(offset, &cursor->offset) || cursor->offset < 0))
        return err_new(ERR_INVALID, "offset must be the count of bytes to leave out, such as 0 or 4096");
    struct http_stream stream = { .next = next_bytes, .context = cursor, .length = -1, .type = TYPE_BYTES };
    stream.topic = call_of(request)->job.id;
    stream.lines = true;
    return http_respond_stream(request, stream);
}

/* A page is streamed, since ten thousand of the longest lines are far too much to hold. */
struct page {
    struct paging_range range;
    int64_t sent;
};

static struct err *next_records(struct http_request *request, void *context, struct buf *out, enum http_flow *flow)
{
    struct page *page = context;
    const struct joblog log = log_of(request);
    json_auto_t *records = json_array();
    if (page->range.count > 0) {
        TRY(joblog_lines(&log, page->range.first + page->sent, page->range.count - page->sent, records));
        if (json_array_size(records) == 0)
            return err_new(ERR_NOT_FOUND, "job %s has been deleted", log.job_id);
    }
    if (page->sent == 0)
        buf_puts(out, "{\"models\":[");
    AUTO(arena) scratch = arena_new();
    for (size_t i = 0; i < json_array_size(records); i++) {
        buf_puts(out, page->sent++ > 0 ? "," : "");
        buf_puts(out, json_print(scratch, json_array_get(records, i)));
    }
    if (page->sent == page->range.count) {
        buf_puts(out, "]}\n");
        *flow = HTTP_END;
    }
    return NULL;
}

struct err *api_loglines(struct http_request *request)
{
    struct paging paging;
    if (!reading_paging(request, &paging))
        return NULL;
    const struct joblog log = log_of(request);
    int64_t total, first_since = 0;
    TRY(joblog_index(&log, &total));
    /* "The last ten minutes" are the clock's, however far a burst of lines has pushed `time` ahead of it. */
    if (paging_is_by_time(&paging))
        TRY(joblog_find(&log, paging.kind == PAGING_SINCE_AGO ? JOBLOG_ARRIVAL : JOBLOG_TIME, paging.since,
                        &first_since));
    struct page *page = ARENA_NEW(request->arena, struct page, 1);
    page->range = paging_range(&paging, total, first_since);
    struct http_stream stream = { .next = next_records, .context = page, .length = -1, .type = TYPE_JSON };
    return http_respond_stream(request, stream);
}
