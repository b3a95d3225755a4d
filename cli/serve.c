/* `serve`: making a deployment or moving it to a job, and waiting for it; or printing its like for Seldon. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/patience.h"
#include "cli/serving.h"
#include "yml/write.h"

static const double FIRST_PAUSE = 0.05, LAST_PAUSE = 1; /* seconds between two looks */

static json_t *text_unless_null(const char *text)
{
    return text ? output_string(text) : NULL;
}

static void put_json(struct yml_writer *writer, const char *key, json_t *value);

static void put_members(struct yml_writer *writer, json_t *json)
{
    const char *key;
    size_t index;
    json_t *value;
    json_object_foreach (json, key, value)
        put_json(writer, key, value);
    json_array_foreach (json, index, value)
        put_json(writer, NULL, value);
}

static void put_json(struct yml_writer *writer, const char *key, json_t *value)
{
    AUTO(arena) scratch = arena_new();
    if (json_is_string(value)) {
        yml_put_text(writer, key, json_string_value(value));
    } else if (json_is_object(value) || json_is_array(value)) {
        yml_open(writer, key, json_is_object(value) ? YML_MAP : YML_LIST);
        put_members(writer, value);
        yml_close(writer);
    } else {
        yml_put_word(writer, key, "%s", output_value(scratch, value));
    }
}

static struct err *print_for_seldon(const struct job *job)
{
    struct arena *arena = job->arena;
    const struct serving_flags *flags = &serving_flags;
    const char *replicas = flags->replicas >= 0 ? arena_printf(arena, "%" PRId64, flags->replicas) : NULL;
    const char *const query[][2] = { { "name", flags->name }, { "replicas", replicas },    { "path", flags->path },
                                     { "cpus", flags->cpus }, { "memory", flags->memory }, { "image", flags->image } };
    const char *path = job_path(job, "/seldon");
    for (size_t i = 0; i < COUNT(query); i++)
        path = client_query(arena, path, query[i][0], query[i][1]);
    json_auto_t *resource = NULL;
    TRY(client_get(job->client, path, &resource));
    if (given.json) {
        output_json(resource);
        return NULL;
    }
    AUTO(yml_writer) writer = yml_writer_new();
    put_members(writer, resource);
    fputs(yml_writer_finish(writer, arena), stdout);
    output_note("It needs the store's address and keys, as rclone's variables, in the secret seldon-rclone-secret.");
    return NULL;
}

static struct err *check_failure(struct arena *arena, const json_t *view)
{
    const json_t *update = json_object_get(view, "failed_update");
    const char *name = output_member(arena, view, "name");
    if (update)
        return err_new(ERR_INVALID,
                       "the new model could not be served, so '%s' stays with %s: %s\n`ffdl deployments logs %s` has "
                       "the replica's log",
                       name, output_member(arena, view, "model_id"), output_member(arena, update, "reason"), name);
    if (text_equal(json_member_text(view, "status"), "FAILING"))
        return err_new(ERR_INVALID,
                       "the model could not be served: %s\n'%s' is tried again until you serve another job under that "
                       "name, or run `ffdl deployments remove %s`",
                       output_member(arena, view, "reason"), name, name);
    return NULL;
}

static bool has_settled(const json_t *view)
{
    return text_is_among(json_member_text(view, "status") ?: "", WORDS("READY", "STOPPED"));
}

/* Replaces `view` with each later one, until it has settled or the time is up. */
static struct err *await_deployment(const struct job *job, json_t **view)
{
    struct patience patience = { .reached = true, .deadline = given.timeout < 0 ? 0 : clock_seconds() + given.timeout };
    const char *path = deployment_path(job->arena, output_member(job->arena, *view, "name"), ""), *told = NULL;
    for (double pause = FIRST_PAUSE; !has_settled(*view); pause = MIN(1.2 * pause, LAST_PAUSE)) {
        TRY(check_failure(job->arena, *view));
        if (json_member_text(*view, "reason") && !text_equal(json_member_text(*view, "reason"), told)) {
            told = json_member_copy(job->arena, *view, "reason");
            output_note("The deployment is %s", deployment_summary(job->arena, *view));
        }
        if (!patience_pause(&patience, pause)) {
            cli_outcome = EXIT_TIMED_OUT;
            return NULL;
        }
        json_t *later;
        TRY(patience_get(&patience, job->client, path, &later));
        json_decref(*view);
        *view = later;
    }
    return check_failure(job->arena, *view);
}

static void print_ways_in(const struct job *job, const json_t *view)
{
    const char *name = output_member(job->arena, view, "name"), *base = client_base(job->client);
    printf("'%s' is %s.\n", name, deployment_summary(job->arena, view));
    if (!text_equal(json_member_text(view, "status"), "READY"))
        return;
    printf("\n  ffdl predict %s FILE\n\n", name);
    printf("Programs POST to either of these, with your login or a token from `ffdl deployments token %s NAME`:\n\n",
           name);
    printf("  %s/seldon/%s/api/v0.1/predictions\n  %s/v2/models/%s/infer\n", base, name, base, name);
}

static struct err *deploy(const struct job *job)
{
    const struct serving_flags *flags = &serving_flags;
    json_auto_t *view = NULL;
    json_auto_t *body = json_pack(
        "{so so* so* so* so* so*}", "model_id", output_string(job->id), "name", text_unless_null(flags->name),
        "replicas", flags->replicas >= 0 ? json_integer(flags->replicas) : NULL, "path", text_unless_null(flags->path),
        "cpus", text_unless_null(flags->cpus), "memory", text_unless_null(flags->memory));
    TRY(client_send(job->client, "POST", "/v1/deployments", body, &view));
    output_heading(client_status(job->client) == 201 ? "Serving %s as '%s'..."
                                                     : "Serving %s as '%s', which you have...",
                   output_member(job->arena, view, "model_id"), output_member(job->arena, view, "name"));
    TRY(output_flush());
    TRY(err_as(ERR_INVALID, await_deployment(job, &view))); /* lest a deployment that has gone be taken for the job */
    if (given.json)
        output_json(view);
    else
        print_ways_in(job, view);
    return NULL;
}

struct err *cli_serve(struct arena *arena, const char *const *arguments)
{
    if (serving_flags.image && !serving_flags.seldon)
        return err_new(ERR_INVALID, "--image is for --seldon; the platform's own replicas need none");
    return job_act(arena, arguments, NAMING_ANY, serving_flags.seldon ? print_for_seldon : deploy);
}
