/* What the API's handlers share. */
#pragma once

#include "db/schedule.h"
#include "http_server/http_server.h"
#include "settings/settings.h"
#include "vault/password.h"
#include "vault/vault.h"

#define TYPE_JSON "application/json"
#define TYPE_BYTES "application/octet-stream" /* the only one that FfDL's CLI takes for logs and downloads */

struct api {
    const struct settings *settings;
    struct vault vault;
    struct password_checker *passwords;
    bool loopback_only;
};

/* What one worker thread has to itself. */
struct worker {
    const struct api *api;
    struct db *db;
    struct store *store; /* the platform's; see api_store */
};

/* What the access check has learnt of a request. */
struct call {
    const char *user;
    struct job job;         /* on a route with {id}, and on a runner's */
    struct booking booking; /* on a runner's */
    void *kept;             /* from a handler's first step to its second */
};

static inline struct worker *worker_of(const struct http_request *request)
{
    return request->worker;
}

static inline struct call *call_of(const struct http_request *request)
{
    return request->state;
}

/* The platform's store, which only the slow lane may use: see http_run_in. */
MUST_USE struct err *api_store(struct http_request *request, struct store **store);

/* reply.c */
void reply_json(struct http_request *request, unsigned status, json_t *json); /* takes over `json` */
void reply_error(struct http_request *request, const struct err *err);
/* FfDL's other shape of error, for a request that reaches no handler. */
void reply_misrouted(struct http_request *request, unsigned status, unsigned code, const char *message);

/* view.c: a job in the shape that FfDL's clients know. */
json_t *view_job(struct arena *arena, const struct job *job);

/* access.c */
enum access {
    ACCESS_ANYONE,
    ACCESS_USER,
    ACCESS_OWNER,      /* of the job {id} */
    ACCESS_LOG_READER, /* the same, but the demo login may leave out its password, as FfDL's `logs` does */
    ACCESS_RUNNER,     /* of a live attempt */
};
MUST_USE struct err *access_check(struct http_request *request, enum access access, const char *job_id);

/* admit.c: refuses what this platform can never run, and fills in the resources that were left out. */
MUST_USE struct err *admit(struct http_request *request, const struct yml *root, struct manifest *manifest);

/* routes.c, and the handlers that it names. */
http_step api_route;
http_step api_submit;
http_step api_list, api_show, api_halt, api_delete;
http_step api_logs, api_definition, api_trained_model;
http_step api_runner_assignment, api_runner_event, api_runner_log;
