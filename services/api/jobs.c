/* Listing, showing, halting and deleting. */
#include "db/jobs.h"

#include "api/call.h"
#include "base/text.h"
#include "db/moves.h"

enum { PATCH_BYTES_MAX = 4096 };

/* The list is sent a page at a time, so that its length costs no memory. */
static struct err *next_page(struct http_request *request, void *context, struct buf *out, enum http_flow *flow)
{
    int64_t *from = context;
    bool first = *from == INT64_MAX;
    AUTO(arena) scratch = arena_new();
    struct job_page page;
    TRY(db_job_list(worker_of(request)->db, scratch, call_of(request)->user, *from, &page));
    *from = page.next;
    if (first)
        buf_puts(out, "{\"models\":[");
    for (size_t i = 0; i < page.count; i++) {
        json_auto_t *view = view_job(scratch, &page.jobs[i]);
        buf_printf(out, "%s%s", first && i == 0 ? "" : ",", json_print(scratch, view));
    }
    if (page.count == 0) {
        buf_puts(out, "]}\n");
        *flow = HTTP_END;
    }
    return NULL;
}

struct err *api_list(struct http_request *request)
{
    int64_t *from = ARENA_NEW(request->arena, int64_t, 1);
    *from = INT64_MAX;
    return http_respond_stream(
        request, (struct http_stream){ .type = TYPE_JSON, .next = next_page, .context = from, .length = -1 });
}

struct err *api_show(struct http_request *request)
{
    reply_json(request, 200, view_job(request->arena, &call_of(request)->job));
    return NULL;
}

static struct err *halt_with_body(struct http_request *request)
{
    static const char cure[] = "send {\"status\":\"halt\"}";
    const char *id = call_of(request)->job.id;
    if (request->body.length == 0) {
        reply_misrouted(request, 422, 602, arena_printf(request->arena, "the body is missing; %s", cure));
        return NULL;
    }
    json_auto_t *body = NULL;
    AUTO(err) malformed = json_parse(request->body.data, request->body.length, &body);
    if (malformed)
        return err_new(ERR_INVALID, "the body is %s; %s", malformed->message, cure);
    if (!text_equal(json_member_text(body, "status"), "halt")) {
        const char *message = arena_printf(request->arena, "the only status that can be set is halt; %s", cure);
        reply_json(request, 400,
                   json_pack("{si ss ss ss}", "code", 400, "error", "Bad request", "description", message, "message",
                             message));
        return NULL;
    }
    struct job_change change = { .event = ON_HALT, .reason = "halting" };
    TRY(db_job_apply(worker_of(request)->db, id, 0, &change));
    reply_json(request, 202, json_pack("{ss}", "model_id", id));
    return NULL;
}

struct err *api_halt(struct http_request *request)
{
    return http_expect_body(request, PATCH_BYTES_MAX, halt_with_body);
}

struct err *api_delete(struct http_request *request)
{
    const char *id = call_of(request)->job.id;
    TRY(db_job_delete(worker_of(request)->db, id));
    reply_json(request, 200, json_pack("{ss}", "model_id", id));
    return NULL;
}
