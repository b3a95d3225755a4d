/* What the API tells a replica's runner, and hears from it. */
#include "db/replicas.h"

#include <string.h>

#include "api/deployments.h"
#include "api/fields.h"
#include "base/text.h"
#include "db/jobs.h"

/* The keys stay with the job that trained, which cannot be deleted while it is served. */
struct err *replica_assign(struct http_request *request, struct assignment *assignment)
{
    const struct worker *worker = worker_of(request);
    struct arena *arena = request->arena;
    const char *job_id;
    struct job trained;
    TRY(db_replica_model(worker->db, arena, assignment->job_id, &job_id, &assignment->model));
    TRY(db_job_get(worker->db, arena, job_id, assignment->owner, &trained));
    TRY(vault_unseal(&worker->api->vault, arena, job_id, &trained.spec));
    const struct data_store results = job_results(arena, job_id, &trained.spec);
    const char *prefix = arena_printf(arena, "%s%s", results.results.prefix, assignment->model.folder);
    assignment->spec.n_stores = 1;
    assignment->spec.stores = ARENA_NEW(arena, struct data_store, 1);
    *assignment->spec.stores = (struct data_store){
        .id = "model",
        .type = results.connection.swift ? STORE_SWIFT_DATASTORE : STORE_S3_DATASTORE,
        .data = { results.results.bucket, prefix },
        .connection = results.connection,
    };
    return NULL;
}

static struct err *ready_with_body(struct http_request *request)
{
    const struct call *call = call_of(request);
    json_auto_t *body = NULL;
    TRY(json_parse(buf_text(&request->body), request->body.length, &body));
    const char *address = json_member_text(body, "address");
    if (!call->job.replica || text_empty(address) || address[strspn(address, "0123456789abcdef.:[]")])
        return err_new(ERR_INVALID, "this route is for a replica, which gives its `address` as HOST:PORT, in numbers");
    TRY(db_replica_ready(worker_of(request)->db, call->booking.learner.attempt, address));
    reply_json(request, 200, json_object());
    return NULL;
}

struct err *api_runner_ready(struct http_request *request)
{
    return http_expect_body(request, FIELDS_BYTES_MAX, ready_with_body);
}
