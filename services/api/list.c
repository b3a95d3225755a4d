/* GET /v1/models. The list is sent a batch at a time, so that its length costs no memory. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "api/view.h"
#include "base/text.h"
#include "db/listing.h"

enum { BATCH_JOBS = 200 };

struct listing {
    struct job_filter filter;
    int64_t from, limit, sent;
};

static struct err *next_batch(struct http_request *request, void *context, struct buf *out, enum http_flow *flow)
{
    struct listing *listing = context;
    struct db *db = worker_of(request)->db;
    AUTO(arena) scratch = arena_new();
    struct job_batch batch;
    TRY(db_job_search(db, scratch, &listing->filter, listing->from, MIN(listing->limit - listing->sent, BATCH_JOBS),
                      &batch));
    json_auto_t *views = NULL;
    TRY(view_jobs(db, batch.jobs, batch.count, &views));
    if (listing->sent == 0)
        buf_puts(out, "{\"models\":[");
    for (size_t i = 0; i < batch.count; i++)
        buf_printf(out, "%s%s", listing->sent++ ? "," : "", json_print(scratch, json_array_get(views, i)));
    listing->from = batch.next;
    if (batch.next && listing->sent < listing->limit)
        return NULL;
    buf_puts(out, batch.next ? arena_printf(scratch, "],\"next\":\"%" PRId64 "\"}\n", batch.next) : "]}\n");
    *flow = HTTP_END;
    return NULL;
}

/* A form sends a field that was left blank, so that is no filter. */
static struct err *read_text(const struct http_request *request, const char *name, const char **out)
{
    const char *text = http_query(request, name);
    *out = text_empty(text) ? NULL : text;
    return !*out || text_is_utf8(*out) ? NULL : err_new(ERR_INVALID, "%s is not UTF-8; send it as that", name);
}

static bool read_positive(const struct http_request *request, const char *name, int64_t *out)
{
    const char *text = http_query(request, name);
    return text_empty(text) || (text_to_int(text, out) && *out > 0);
}

static struct err *read_statuses(const struct http_request *request, const char **out)
{
    const char *known[JOB_STATUS_COUNT] = { 0 };
    for (enum job_status status = JOB_NONE + 1; status < JOB_STATUS_COUNT; status++)
        known[status - 1] = job_status_name(status);
    TRY(read_text(request, "status", out));
    AUTO_BUF names = { 0 };
    for (char *rest = arena_strdup(request->arena, *out); rest;) {
        char *name = text_trim(request->arena, strsep(&rest, ","));
        for (char *c = name; *c; c++)
            *c = (char)toupper((unsigned char)*c);
        if (job_status_named(name) == JOB_NONE)
            return err_new(ERR_INVALID, "'%.40s' is not a status; use some of %s", name,
                           text_join(request->arena, known));
        buf_printf(&names, "%s%s", name, rest ? "," : "");
    }
    *out = arena_strdup(request->arena, names.data);
    return NULL;
}

struct err *api_list(struct http_request *request)
{
    struct listing *listing = ARENA_NEW(request->arena, struct listing, 1);
    *listing = (struct listing){ .filter.owner = call_of(request)->user, .from = INT64_MAX, .limit = INT64_MAX };
    if (!read_positive(request, "limit", &listing->limit))
        return err_new(ERR_INVALID, "limit must be a whole number from 1; leave it out for every job");
    if (!read_positive(request, "after", &listing->from))
        return err_new(ERR_INVALID, "after must be the `next` of the page before; leave it out for the first");
    TRY(read_statuses(request, &listing->filter.statuses));
    TRY(read_text(request, "name", &listing->filter.name));
    TRY(read_text(request, "framework", &listing->filter.framework));
    TRY(read_text(request, "id_prefix", &listing->filter.id_prefix));
    TRY(read_text(request, "q", &listing->filter.words));
    return http_respond_stream(
        request, (struct http_stream){ .type = TYPE_JSON, .next = next_batch, .context = listing, .length = -1 });
}
