#include "manifest/manifest.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "manifest/reading.h"

enum { LEARNERS_MAX = 4096, GPUS_MAX = 1024, GRACE_SECONDS_DEFAULT = 30, GRACE_SECONDS_MAX = 3600 };

static struct err *read_framework(const struct reading *reading, const struct yml *root, struct manifest *manifest)
{
    const struct yml *framework, *name, *version, *command;
    TRY(yml_require(root, "framework", "{name: native, version: 1, command: ffdl-learner train model.yml}",
                    &framework));
    TRY(reading_keys(reading, framework, (const char *const[]){ "name", "version", "command", "image_tag", NULL }));
    TRY(yml_require(framework, "name", "native", &name));
    TRY(yml_require(framework, "version", "1", &version));
    TRY(yml_require(framework, "command", "ffdl-learner train model.yml", &command));
    TRY(reading_text(name, MANIFEST_NAME_MAX, &manifest->framework));
    TRY(reading_text(version, MANIFEST_NAME_MAX, &manifest->framework_version));
    TRY(reading_text(command, MANIFEST_COMMAND_MAX, &manifest->command));
    if (command_looks_like_a_script(manifest->command))
        reading_warn(reading, yml_remark(reading->arena, command,
                                         "its lines are joined into one; end each command with ; or &&"));
    return NULL;
}

static struct err *read_learners(const struct reading *reading, const struct yml *node, struct manifest *manifest)
{
    double learners = 0;
    TRY(yml_number(node, -LEARNERS_MAX, LEARNERS_MAX, &learners));
    manifest->learners = (int)fmax(learners, 0);
    if (learners != manifest->learners) /* FfDL takes these, so they are no error */
        reading_warn(reading, yml_remark(reading->arena, node, "taken as %d; write a whole number from 1",
                                         MAX(manifest->learners, 1)));
    return NULL;
}

static struct err *read_grace_period(struct arena *arena, const struct yml *node, struct manifest *manifest)
{
    double seconds = GRACE_SECONDS_DEFAULT;
    const char *text = NULL;
    TRY(yml_text(node, &text));
    if (text && (!text_to_double(arena_copy(arena, text, strlen(text) - text_ends_with(text, "s")), &seconds) ||
                 seconds < 0 || seconds > GRACE_SECONDS_MAX))
        return yml_refuse(node, "'%.40s' will not do; write a number of seconds from 0 to %d", text, GRACE_SECONDS_MAX);
    manifest->grace_seconds = (int)ceil(seconds);
    return NULL;
}

static struct err *read_gpus(struct arena *arena, const struct yml *root, struct manifest *manifest)
{
    const char *type = "";
    TRY(yml_number(yml_get(root, "gpus"), 0, GPUS_MAX, &manifest->gpus));
    if (manifest->gpus > 0)
        TRY(reading_text(yml_get(root, "gpu_type"), MANIFEST_NAME_MAX, &type));
    type = text_trim(arena, text_printable(arena, type));
    manifest->gpu_type = *type ? type : NULL;
    return NULL;
}

static struct err *read_resources(const struct reading *reading, const struct yml *root, struct manifest *manifest)
{
    struct size storage;
    TRY(quantity_read_cpus(yml_get(root, "cpus"), &manifest->millicpus));
    TRY(quantity_read_size(yml_get(root, "memory"), &manifest->memory));
    TRY(quantity_read_size(yml_get(root, "storage"), &storage));
    TRY(read_gpus(reading->arena, root, manifest));
    return read_learners(reading, yml_get(root, "learners"), manifest);
}

struct err *manifest_read(struct arena *arena, const struct yml *root, struct manifest *out,
                          struct manifest_warnings *warnings)
{
    static const char *const keys[] = { "name",         "description", "version",   "cpus",
                                        "gpus",         "gpu_type",    "memory",    "storage",
                                        "learners",     "data_stores", "framework", "evaluation_metrics",
                                        "grace_period", NULL };
    const struct reading reading = { arena, warnings };
    const struct yml *name, *metrics = yml_get(root, "evaluation_metrics");
    *out = (struct manifest){ .description = "" };
    *warnings = (struct manifest_warnings){ 0 };
    if (root->kind != YML_MAP)
        return yml_refuse(root, "this is no manifest; one has lines such as `name: my-job` and a `framework:` block");
    TRY(reading_keys(&reading, root, keys));
    TRY(yml_require(root, "name", "my-job", &name));
    TRY(reading_text(name, MANIFEST_NAME_MAX, &out->name));
    TRY(reading_text(yml_get(root, "description"), MANIFEST_DESCRIPTION_MAX, &out->description));
    TRY(read_resources(&reading, root, out));
    TRY(read_grace_period(arena, yml_get(root, "grace_period"), out));
    TRY(reading_stores(&reading, yml_get(root, "data_stores"), out));
    if (metrics)
        reading_warn(&reading, yml_remark(arena, metrics, "this release collects no metrics, only the log"));
    return read_framework(&reading, root, out);
}
