#include "api/precedent.h"

#include "base/file.h"
#include "db/jobs.h"
#include "job/sweep.h"
#include "manifest/write.h"

static struct err *find_job(struct http_request *request, const char *id, struct precedent *precedent)
{
    const struct worker *worker = worker_of(request);
    struct job *job = ARENA_NEW(request->arena, struct job, 1);
    TRY(db_job_get(worker->db, request->arena, id, call_of(request)->user, job));
    if (job->replica)
        return err_new(ERR_INVALID, "%s is a replica; for another, scale the deployment '%s'", id, job->parent);
    TRY(vault_unseal(&worker->api->vault, request->arena, job->id, &job->spec));
    precedent->job = job;
    precedent->manifest = manifest_write(request->arena, &job->spec, &precedent->secrets);
    return NULL;
}

static struct err *find_example(struct arena *arena, const char *name, struct precedent *precedent)
{
    TRY(examples_find(arena, name, &precedent->example));
    precedent->manifest = precedent->example->manifest;
    return NULL;
}

struct err *precedent_find(struct http_request *request, struct precedent *precedent)
{
    const char *id = http_query(request, "from"), *name = http_query(request, "example");
    if (id && name)
        return err_new(ERR_INVALID, "give `from` or `example`, not both");
    struct err *err = id     ? find_job(request, id, precedent)
                      : name ? find_example(request->arena, name, precedent)
                             : NULL;
    return err_is(err, ERR_NOT_FOUND) ? err_as(ERR_INVALID, err) : err;
}

static struct err *fetch_zip(struct http_request *request, const struct job *job, int fd, int64_t *bytes)
{
    struct store *store;
    TRY(api_store(request, &store));
    *bytes = job->definition_bytes;
    return err_as(ERR_UNAVAILABLE, store_get(store, JOB_SYSTEM_BUCKET, job_zip_key(request->arena, job), fd));
}

struct err *precedent_zip(struct http_request *request, const struct precedent *precedent, int *fd, int64_t *bytes)
{
    *fd = -1;
    if (!precedent->manifest)
        return NULL;
    TRY(file_temporary(fd));
    if (precedent->job)
        return fetch_zip(request, precedent->job, *fd, bytes);
    AUTO_BUF zip = { 0 };
    TRY(example_zip(precedent->example, &zip));
    *bytes = (int64_t)zip.length;
    return file_write_all(*fd, zip.data, zip.length);
}
