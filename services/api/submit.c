/* POST /v1/models. Every refusal is a 400, since FfDL's CLI shows its user the text of no other status. */
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "api/admit.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "db/jobs.h"
#include "model_zip/model_zip.h"

enum { PART_MANIFEST, PART_MODEL, PART_VARIABLES, PART_COUNT };

static struct err *read_variables(struct arena *arena, const struct http_upload *part, struct variables *variables)
{
    if (part->fd < 0)
        return NULL;
    AUTO_BUF text = { 0 };
    json_auto_t *object = NULL;
    lseek(part->fd, 0, SEEK_SET);
    TRY(file_read_fd(part->fd, YML_BYTES_MAX, &text));
    TRY(err_wrap(json_parse(buf_text(&text), text.length, &object), "the part 'variables'"));
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value)
        if (json_is_string(value))
            *ARENA_PUSH(arena, variables->items, variables->count) =
                (struct variable){ .name = arena_strdup(arena, name),
                                   .value = arena_strdup(arena, json_string_value(value)) };
    return NULL;
}

static struct err *read_manifest(struct http_request *request, const struct http_upload *part, struct variables given,
                                 struct manifest *spec, struct findings *findings)
{
    if (part->fd < 0)
        return err_new(ERR_INVALID, "the form has no part 'manifest'; add one, as in `curl -F manifest=@manifest.yml`");
    AUTO_BUF text = { 0 };
    lseek(part->fd, 0, SEEK_SET);
    TRY(file_read_fd(part->fd, YML_BYTES_MAX, &text));
    if (text_starts_with(buf_text(&text), "PK\3\4"))
        return err_new(ERR_INVALID, "the manifest is a zip; give the manifest first and the model second");
    const char *name = text_empty(part->filename) ? "manifest" : arena_printf(request->arena, "%.100s", part->filename);
    const struct yml *root;
    TRY(yml_parse(request->arena, name, buf_text(&text), text.length, &root));
    manifest_read(request->arena, root, given, spec, findings);
    if (findings->count_of[FINDING_ERROR] > 0)
        return err_new(ERR_INVALID, "%s", findings_text(findings, FINDING_ERROR));
    return admit(request, root, spec);
}

static struct err *check_model(const struct http_upload *part)
{
    if (part->fd < 0)
        return err_new(ERR_INVALID,
                       "the form has no part 'model_definition'; add one, as in `curl -F model_definition=@model.zip`");
    AUTO(model_zip) zip = NULL;
    TRY(model_zip_open(part->fd, &zip));
    return model_zip_verify(zip);
}

/* The zip is stored before the row is, so that no job is ever without it. */
static struct err *queue_job(struct http_request *request, const struct job *job, const struct http_upload *model)
{
    struct store *store;
    const char *key = job_definition_key(request->arena, job->id);
    TRY(api_store(request, &store));
    TRY(err_as(ERR_UNAVAILABLE, store_put_making_bucket(store, JOB_SYSTEM_BUCKET, key, model->fd, model->bytes)));
    struct err *err = db_job_add(worker_of(request)->db, job);
    if (err && !err_is(err, ERR_UNAVAILABLE)) /* else the row may be there after all */
        log_err(store_delete(store, JOB_SYSTEM_BUCKET, key));
    return err;
}

static void reply_created(struct http_request *request, const char *id, const struct findings *warnings)
{
    const char *location = arena_printf(request->arena, "/v1/models/%s", id);
    json_t *remarks = warnings->count > 0 ? json_array() : NULL;
    for (size_t i = 0; i < warnings->count; i++)
        json_array_append_new(remarks, json_string(warnings->items[i].text));
    reply_json(request, 201, json_pack("{ss ss so*}", "model_id", id, "location", location, "warnings", remarks));
    http_add_header(request, "Location", location);
}

static struct err *submit_with_form(struct http_request *request)
{
    TRY(http_run_in(request, HTTP_SLOW));
    const struct http_upload *parts = call_of(request)->kept;
    struct job job = { .owner = call_of(request)->user, .definition_bytes = parts[PART_MODEL].bytes };
    struct findings warnings = { .arena = request->arena };
    struct variables given = { 0 };
    TRY(read_variables(request->arena, &parts[PART_VARIABLES], &given));
    TRY(read_manifest(request, &parts[PART_MANIFEST], given, &job.spec, &warnings));
    TRY(check_model(&parts[PART_MODEL]));
    job.id = job_new_id(request->arena, job.spec.name);
    vault_seal(&worker_of(request)->api->vault, request->arena, job.id, &job.spec);
    TRY(queue_job(request, &job, &parts[PART_MODEL]));
    reply_created(request, job.id, &warnings);
    return NULL;
}

struct err *api_submit(struct http_request *request)
{
    static const char form[] = "multipart/form-data";
    const char *type = http_header(request, "Content-Type");
    if (!type || strncasecmp(type, form, strlen(form)) != 0) {
        reply_misrouted(request, 415, 415, "send multipart/form-data, with the files manifest and model_definition");
        return NULL;
    }
    struct http_upload *parts = ARENA_NEW(request->arena, struct http_upload, PART_COUNT + 1);
    parts[PART_MANIFEST] = (struct http_upload){ .name = "manifest", .limit = YML_BYTES_MAX };
    parts[PART_MODEL] = (struct http_upload){ .name = "model_definition", .limit = MODEL_ZIP_BYTES_MAX };
    parts[PART_VARIABLES] = (struct http_upload){ .name = "variables", .limit = YML_BYTES_MAX };
    call_of(request)->kept = parts;
    return http_expect_form(request, parts, submit_with_form);
}
