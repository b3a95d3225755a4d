/* The routes that runners call. */
#include "api/clearance.h"
#include "api/deployments.h"
#include "base/clock.h"
#include "db/learners.h"
#include "db/log_expiry.h"
#include "db/moves.h"
#include "db/timeline.h"
#include "db/use.h"
#include "job/runner_protocol.h"

enum { EVENT_BYTES_MAX = 64 << 10, USE_BYTES_MAX = 4096, CUE_WAIT_SECONDS = 10 };

struct err *api_runner_assignment(struct http_request *request)
{
    const struct api *api = worker_of(request)->api;
    struct call *call = call_of(request);
    struct reach reach;
    TRY(reach_open(request, &reach));
    struct assignment assignment = { .job_id = call->job.id,
                                     .owner = call->job.owner,
                                     .attempt_number = call->booking.attempt_number,
                                     .learner_number = call->booking.learner.number,
                                     .idle_seconds = api->settings->idle_seconds,
                                     .cards = call->booking.cards,
                                     .limits = api->settings->job_limits,
                                     .spec = call->job.spec,
                                     .platform_store = api->settings->store,
                                     .guard = *reach_guard(&reach) };
    assignment.cluster_key = vault_cluster_key(&api->vault, request->arena, call->job.id, assignment.attempt_number);
    if (assignment.attempt_number > 1) {
        TRY(db_why_queued(worker_of(request)->db, request->arena, call->job.id, &assignment.why_again));
        TRY(db_log_last_expired(worker_of(request)->db, call->job.id, &assignment.expired_attempt));
    }
    TRY(vault_unseal(&api->vault, request->arena, assignment.job_id, &assignment.spec));
    TRY(call->job.replica ? replica_assign(request, &assignment) : NULL);
    TRY(clearance_at_start(&reach, &assignment.spec));
    reply_json(request, 200, assignment_to_json(&assignment));
    return NULL;
}

struct cue_wait {
    enum cue after;
    double until;
};

static struct err *next_cue(struct http_request *request, void *context, struct buf *out, enum http_flow *flow)
{
    const struct cue_wait *wait = context;
    AUTO(arena) scratch = arena_new();
    enum cue cue;
    const char *why;
    TRY(db_learner_cue(worker_of(request)->db, scratch, call_of(request)->booking.learner, &cue, &why));
    *flow = cue > wait->after || clock_seconds() >= wait->until ? HTTP_END : HTTP_WAIT;
    if (*flow == HTTP_WAIT)
        return NULL;
    json_auto_t *answer = json_pack("{ss ss*}", "cue", cue_name(cue), "why", why);
    buf_puts(out, json_print(scratch, answer));
    return NULL;
}

/* A stream, so that the wait holds no worker. */
struct err *api_runner_cue(struct http_request *request)
{
    struct cue_wait *wait = ARENA_NEW(request->arena, struct cue_wait, 1);
    *wait = (struct cue_wait){ cue_named(http_query(request, "after")), clock_seconds() + CUE_WAIT_SECONDS };
    struct http_stream stream = { .next = next_cue, .context = wait, .length = -1, .type = TYPE_JSON };
    stream.topic = arena_printf(request->arena, "%s" DB_CUES_SUFFIX, call_of(request)->job.id);
    return http_respond_stream(request, stream);
}

struct err *api_runner_outlook(struct http_request *request)
{
    const struct call *call = call_of(request);
    struct outlook outlook;
    TRY(db_outlook(worker_of(request)->db, request->arena, call->job.id, call->booking.learner, &outlook));
    reply_json(request, 200, outlook_to_json(outlook));
    return NULL;
}

/* NULL says nothing. */
static struct err *note_use(struct http_request *request, const json_t *report)
{
    const struct use use = use_from_json(report);
    return report ? db_use_note(worker_of(request)->db, call_of(request)->booking.learner, &use) : NULL;
}

static struct err *use_with_body(struct http_request *request)
{
    json_auto_t *body = NULL;
    TRY(json_parse(buf_text(&request->body), request->body.length, &body));
    TRY(note_use(request, body));
    reply_json(request, 200, json_object());
    return NULL;
}

struct err *api_runner_use(struct http_request *request)
{
    return http_expect_body(request, USE_BYTES_MAX, use_with_body);
}

static struct err *event_with_body(struct http_request *request)
{
    struct call *call = call_of(request);
    json_auto_t *body = NULL;
    struct job_change change;
    TRY(json_parse(buf_text(&request->body), request->body.length, &body));
    TRY(job_change_from_json(request->arena, body, &change));
    TRY(note_use(request, json_object_get(body, "use")));
    TRY(db_learner_apply(worker_of(request)->db, call->job.id, call->booking.learner, &change));
    reply_json(request, 200, json_object());
    return NULL;
}

struct err *api_runner_event(struct http_request *request)
{
    return http_expect_body(request, EVENT_BYTES_MAX, event_with_body);
}
