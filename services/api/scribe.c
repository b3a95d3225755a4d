#include "api/scribe.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "api/wire.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "db/audit.h"
#include "vault/api_token.h"

/* The rows of a minute: for each user and action; and for all that one user, or all strangers, are refused. */
enum { DONE_ROWS_MAX = 600, REFUSED_ROWS_MAX = 60, ALLOWANCES = 4096 };

struct allowance {
    int32_t minute, used;
};

struct scribe {
    pthread_mutex_t lock;
    struct allowance allowances[2][ALLOWANCES]; /* by whether it was done, and then by a keyed hash */
};

struct scribe *scribe_new(void)
{
    struct scribe *scribe = memory_new(sizeof *scribe);
    pthread_mutex_init(&scribe->lock, NULL);
    return scribe;
}

void scribe_free(struct scribe *scribe)
{
    free(scribe);
}

/* Done and refused are counted apart, so that no stranger's flood can fold away what a user has done. */
static bool has_room(struct scribe *scribe, const struct http_request *request, const struct audit_event *event)
{
    bool done = text_equal(event->outcome, AUDIT_DONE);
    const char *key = arena_printf(request->arena, "%s %s", event->actor ?: "", done ? event->action : "");
    size_t hash = 0;
    for (const char *c = vault_digest(&worker_of(request)->api->vault, request->arena, key, strlen(key)); *c; c++)
        hash = hash * 31 + (unsigned char)*c;
    int32_t minute = (int32_t)(clock_seconds() / 60);
    pthread_mutex_lock(&scribe->lock);
    struct allowance *allowance = &scribe->allowances[done][hash % ALLOWANCES];
    if (allowance->minute != minute)
        *allowance = (struct allowance){ minute, 0 };
    bool room = allowance->used < (done ? DONE_ROWS_MAX : REFUSED_ROWS_MAX);
    allowance->used += room;
    pthread_mutex_unlock(&scribe->lock);
    return room;
}

static bool would_change(const struct http_request *request)
{
    if (text_equal(request->method, "GET") || text_equal(request->method, "HEAD"))
        return false;
    const char *dry_run = text_equal(call_of(request)->pattern, "/v1/models") ? http_query(request, "dry_run") : NULL;
    bool is_dry = text_equal(dry_run, "report");
    if (dry_run && !is_dry)
        err_free(http_query_flag(request, "dry_run", &is_dry));
    return !is_dry;
}

/* A session that has run out is no guess, and a page would report it again and again. */
static bool login_failed(const struct call *call)
{
    return !call->user && (call->caller.proof == PROOF_PASSWORD || call->caller.proof == PROOF_TOKEN);
}

static const char *via_of(struct arena *arena, const struct caller *caller)
{
    static const char *const names[] = {
        [PROOF_PASSWORD] = "password", [PROOF_SESSION] = "session", [PROOF_TOKEN] = "token", [PROOF_GATEWAY] = "gateway"
    };
    return caller->token_name ? arena_printf(arena, "token %s", caller->token_name) : names[caller->proof];
}

/* Only the path's first word, since an admin reads this: the others name a user's files and webhooks. */
static const char *target_of(struct http_request *request)
{
    const struct call *call = call_of(request);
    const char *made = strrchr(http_added_header(request, "Location") ?: "", '/');
    const char *word = api_token_is_one(call->words[0]) ? NULL : call->words[0]; /* given in place of its name */
    return call->caller.target ?: made ? made + 1 : word;
}

void scribe_record(struct scribe *scribe, struct http_request *request, unsigned status)
{
    const struct call *call = call_of(request);
    if (!call || !call->pattern || text_starts_with(call->pattern, "/internal/") || call->caller.is_client)
        return;
    bool is_login = login_failed(call) && status < 500;
    if (!is_login && !would_change(request))
        return;
    struct http_client_address client = wire_client(request);
    const char *route = arena_printf(request->arena, "%s %s", request->method, call->pattern);
    struct audit_event event = {
        .actor = call->user ?: call->caller.claimed,
        .via = via_of(request->arena, &call->caller),
        .action = is_login ? "login" : route,
        .target = call->user ? target_of(request) : NULL,
        .detail = is_login ? route : call->caller.detail,
        .outcome = status >= 500               ? AUDIT_FAILED
                   : status >= 400 || is_login ? AUDIT_REFUSED
                                               : AUDIT_DONE,
        .address = client.address,
        .status = status,
    };
    bool room = has_room(scribe, request, &event);
    AUTO(err) err = db_audit_add(worker_of(request)->db, &event, !room);
    if (err && room)
        log_warning("not in the audit trail: %s by %s from %s, on %s, status %u: %s", event.action,
                    event.actor ?: "a stranger", event.address, event.target ?: "-", status, err->message);
}
