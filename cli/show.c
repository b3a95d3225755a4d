/* `show`: FfDL's lines in FfDL's order, with ours at the end of their block. */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/standing.h"
#include "cli/sweep.h"
#include "quantity/quantity.h"

static void print_members(struct arena *arena, const char *indent, json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        printf("%s%s: %s\n", indent, text_printable(arena, key), output_value(arena, value));
}

static void print_size(struct arena *arena, const char *label, const json_t *size, int64_t count)
{
    printf("  %s: %.2f CPUs | %.2f GPUs | %.2f %s Mem | %ld node(s)\n", label, json_member_number(size, "cpus"),
           json_member_number(size, "gpus"), json_member_number(size, "memory"),
           output_member(arena, size, "memory_unit"), (long)count);
}

static void print_resources(struct arena *arena, const json_t *training)
{
    print_size(arena, "Resources", training, MAX(json_member_int(training, "learners"), 1));
    const char *name;
    json_t *role;
    json_object_foreach (json_object_get(training, "roles"), name, role)
        print_size(arena, arena_printf(arena, "Resources of %s", text_printable(arena, name)), role,
                   json_member_int(role, "number"));
    output_line("  GPU type", output_member(arena, training, "gpu_type"));
    size_t index;
    const json_t *card;
    json_array_foreach (json_object_get(training, "gpu_cards"), index, card)
        printf("  GPU %ld: %s (%s)\n", (long)json_member_int(card, "index"), output_member(arena, card, "name"),
               output_member(arena, card, "uuid"));
}

/* Those that the manifest sets. */
static void print_terms(struct arena *arena, const json_t *training)
{
    const int64_t limit = MIN(json_member_int(training, "time_limit_seconds"), INT32_MAX);
    output_line("  Priority", output_member(arena, training, "priority"));
    output_line("  Time limit", limit > 0 ? quantity_duration_text(arena, limit) : "");
    output_line("  Retries", output_member(arena, training, "retries"));
    if (json_object_get(training, "disk"))
        printf("  Disk: %s %s\n", output_member(arena, training, "disk"), output_member(arena, training, "disk_unit"));
}

static void print_checkpoint(struct arena *arena, const json_t *checkpoint)
{
    const int64_t files = json_member_int(checkpoint, "files");
    if (checkpoint)
        printf("  Checkpoint: number %s, from attempt %s at %s (%ld file%s, %s)\n",
               output_member(arena, checkpoint, "number"), output_member(arena, checkpoint, "attempt"),
               output_date(arena, checkpoint, "at_ms"), (long)files, files == 1 ? "" : "s",
               text_from_bytes(arena, json_member_int(checkpoint, "bytes")));
}

static void print_training(struct arena *arena, const json_t *view)
{
    const json_t *training = json_object_get(view, "training"), *status = job_status(view);
    const char *name = output_member(arena, status, "status");
    printf("Training:\n  Status: %s\n", output_paint(arena, stdout, output_colour_of(name), name));
    printf("  Submitted: %s\n", output_date(arena, status, "submitted"));
    printf("  Completed: %s\n", output_date(arena, status, "completed"));
    print_resources(arena, training);
    printf("  Command: %s\n", text_trim(arena, output_member(arena, training, "command")));
    printf("  Input data : %s\n", output_joined(arena, json_object_get(training, "input_data"), ","));
    printf("  Output data: %s\n", output_joined(arena, json_object_get(training, "output_data"), ","));
    printf("  Results: %s\n", output_member(arena, training, "results"));
    output_line("  Trial of", output_member(arena, view, "trial_of"));
    output_line("  Reason", output_member(arena, status, "reason"));
    print_checkpoint(arena, json_object_get(view, "checkpoint"));
    print_terms(arena, training);
    output_line("  Environment", output_joined(arena, json_object_get(training, "env"), ", "));
    if (json_object_size(json_object_get(training, "hyperparams")) > 0)
        puts("  Hyperparameters:");
    print_members(arena, "    ", json_object_get(training, "hyperparams"));
}

static void print_learner(struct arena *arena, const json_t *learner)
{
    const char *status = output_member(arena, learner, "status"), *reason = output_member(arena, learner, "reason");
    printf("  %ld: %s %s", (long)json_member_int(learner, "number"), output_member(arena, learner, "label"),
           output_paint(arena, stdout, output_colour_of(status), status));
    if (json_object_get(learner, "exit_code"))
        printf(", exit code %ld", (long)json_member_int(learner, "exit_code"));
    printf("%s%s\n", *reason ? ": " : "", reason);
}

static void print_store(struct arena *arena, const json_t *store)
{
    printf("  ID: %s\n  Type: %s\n  Connection: \n", output_member(arena, store, "data_store_id"),
           output_member(arena, store, "type"));
    print_members(arena, "    ", json_object_get(store, "connection"));
}

static void print_attempt(struct arena *arena, const json_t *attempt)
{
    printf("  Attempt %s:\n", output_member(arena, attempt, "attempt"));
    output_line("    Code SHA-256", output_member(arena, attempt, "code_sha256"));
    output_line("    Image", output_member(arena, attempt, "image"));
    size_t index;
    const json_t *data;
    json_array_foreach (json_object_get(attempt, "data"), index, data) {
        printf("    Data: %s/%s", output_member(arena, data, "bucket"), output_member(arena, data, "prefix"));
        if (json_member_text(data, "digest")) /* a volume has none */
            printf(" (objects: %ld, size: %s, digest: %s)", (long)json_member_int(data, "objects"),
                   text_from_bytes(arena, json_member_int(data, "bytes")), output_member(arena, data, "digest"));
        putchar('\n');
    }
}

static void print_metrics(struct arena *arena, const json_t *metrics)
{
    printf("  Type: %s {\n  \tIteration: %ld\n  \tTimestamp: %s\n", output_member(arena, metrics, "type"),
           (long)json_member_int(metrics, "iteration"), output_member(arena, metrics, "timestamp"));
    print_members(arena, "  \t", json_object_get(metrics, "Values"));
    puts("  }");
}

static void print_block(struct arena *arena, const char *title, const json_t *items,
                        void (*print)(struct arena *, const json_t *item))
{
    puts(title);
    for (size_t i = 0; i < json_array_size(items); i++)
        print(arena, json_array_get(items, i));
}

static void print_job(struct arena *arena, const json_t *view, const json_t *attempts, const json_t *trials)
{
    printf("Id: %s\nModel definition:\n  Name: %s\n",
           output_paint(arena, stdout, CYAN, output_member(arena, view, "model_id")),
           output_member(arena, view, "name"));
    printf("  Description: %s\n  Framework: %s\n", output_member(arena, view, "description"),
           job_framework(arena, view));
    print_training(arena, view);
    standing_print_why(arena, view);
    if (json_array_size(json_object_get(view, "learners")) > 1)
        print_block(arena, "Learners:", json_object_get(view, "learners"), print_learner);
    standing_print_time(arena, view);
    standing_print_usage(arena, view);
    if (json_array_size(attempts) > 0)
        print_block(arena, "Provenance:", attempts, print_attempt);
    print_block(arena, "Data stores:", json_object_get(view, "data_stores"), print_store);
    print_block(arena, "Summary metrics:", json_object_get(view, "metrics"), print_metrics);
    if (trials)
        sweep_print(arena, view, trials);
    output_done(NULL);
}

static struct err *show(const struct job *job)
{
    json_auto_t *view = NULL;
    json_auto_t *provenance = NULL;
    json_auto_t *trials = NULL;
    TRY(client_get(job->client, job_path(job, ""), &view));
    if (!given.quiet) /* as in FfDL, also above JSON */
        printf("Getting model '%s'...\n", job->id);
    if (!given.json || given.provenance) /* an older server has no such route */
        TRY(err_ignore(ERR_NOT_FOUND, client_get(job->client, job_path(job, "/provenance"), &provenance)));
    TRY(sweep_get_leaders(job, view, &trials));
    json_auto_t *payload = json_pack("{sO sO* sO*}", "Payload", view, "Provenance", provenance, "Trials", trials);
    if (given.json)
        output_json_indented(payload);
    else
        print_job(job->arena, view, json_object_get(provenance, "attempts"), trials);
    return NULL;
}

struct err *cli_show(struct arena *arena, const char *const *arguments)
{
    return job_act(arena, arguments, NAMING_ANY, show);
}
