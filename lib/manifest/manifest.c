#include "manifest/manifest.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "manifest/reading.h"

enum { LEARNERS_MAX = 4096, GPUS_MAX = 1024, GRACE_SECONDS_DEFAULT = 30, GRACE_SECONDS_MAX = 3600 };

static void read_framework(const struct reading *reading, const struct yml *root, struct manifest *manifest)
{
    const struct yml *block = reading_require(reading, root, "framework",
                                              "{name: native, version: 1, command: ffdl-learner train model.yml}");
    if (!reading_keys(reading, block, WORDS("name", "version", "command", "image_tag")))
        return;
    const struct yml *name = reading_require(reading, block, "name", "native");
    const struct yml *version = reading_require(reading, block, "version", "1");
    const struct yml *command = reading_require(reading, block, "command", "ffdl-learner train model.yml");
    manifest->framework = reading_text(reading, name, MANIFEST_NAME_MAX);
    manifest->framework_version = reading_text(reading, version, MANIFEST_NAME_MAX);
    manifest->command = reading_text(reading, command, MANIFEST_COMMAND_MAX);
    if (manifest->command && command_looks_like_a_script(manifest->command))
        findings_warn(reading->findings, command, "its lines are joined into one; end each command with ; or &&");
}

static void read_learners(const struct reading *reading, const struct yml *node, struct manifest *manifest)
{
    double learners = 0;
    reading_check_number(reading, node, yml_number(node, -LEARNERS_MAX, LEARNERS_MAX, &learners));
    manifest->learners = (int)fmax(learners, 0);
    if (learners != manifest->learners) /* FfDL takes these, so they are no error */
        findings_warn(reading->findings, node, "taken as %d; write a whole number from 1", MAX(manifest->learners, 1));
}

static void read_grace_period(const struct reading *reading, const struct yml *node, struct manifest *manifest)
{
    const char *text = reading_text(reading, node, MANIFEST_NAME_MAX);
    if (!text)
        return;
    double seconds;
    if (text_to_double(arena_copy(reading->arena, text, strlen(text) - text_ends_with(text, "s")), &seconds) &&
        seconds >= 0 && seconds <= GRACE_SECONDS_MAX)
        manifest->grace_seconds = (int)ceil(seconds);
    else
        findings_refuse(reading->findings, node, "'%.40s' will not do; write a number of seconds from 0 to %d", text,
                        GRACE_SECONDS_MAX);
}

static void read_gpus(const struct reading *reading, const struct yml *root, struct manifest *manifest)
{
    const struct yml *gpus = yml_get(root, "gpus");
    reading_check_number(reading, gpus, yml_number(gpus, 0, GPUS_MAX, &manifest->gpus));
    if (manifest->gpus == 0)
        return;
    const char *type = reading_text(reading, yml_get(root, "gpu_type"), MANIFEST_NAME_MAX) ?: "";
    type = text_trim(reading->arena, text_printable(reading->arena, type));
    manifest->gpu_type = *type ? type : NULL;
}

static void read_resources(const struct reading *reading, const struct yml *root, struct manifest *manifest)
{
    const struct yml *cpus = yml_get(root, "cpus"), *memory = yml_get(root, "memory");
    const struct yml *storage = yml_get(root, "storage");
    reading_check_number(reading, cpus, quantity_read_cpus(cpus, &manifest->millicpus));
    if (reading_is(reading, memory, YML_SCALAR))
        findings_check(reading->findings, memory, quantity_read_size(memory, &manifest->memory));
    if (reading_is(reading, storage, YML_SCALAR))
        findings_check(reading->findings, storage, quantity_read_size(storage, &(struct size){ 0 }));
    read_gpus(reading, root, manifest);
    read_learners(reading, yml_get(root, "learners"), manifest);
}

void manifest_read(struct arena *arena, const struct yml *root, struct variables given, struct manifest *out,
                   struct findings *findings)
{
    static const char *const keys[] = { "name",         "description", "version",     "cpus",
                                        "gpus",         "gpu_type",    "memory",      "storage",
                                        "learners",     "data_stores", "framework",   "evaluation_metrics",
                                        "grace_period", "env",         "hyperparams", NULL };
    const struct reading reading = { arena, findings, given };
    *out = (struct manifest){ .description = "", .grace_seconds = GRACE_SECONDS_DEFAULT };
    if (root->kind != YML_MAP) {
        findings_refuse(findings, root,
                        "this is no manifest; one has lines such as `name: my-job` and a `framework:` block");
        findings->mistyped = root->kind != YML_NULL;
        return;
    }
    reading_keys(&reading, root, keys);
    out->name = reading_text(&reading, reading_require(&reading, root, "name", "my-job"), MANIFEST_NAME_MAX);
    out->description = reading_text(&reading, yml_get(root, "description"), MANIFEST_DESCRIPTION_MAX) ?: "";
    read_resources(&reading, root, out);
    read_grace_period(&reading, yml_get(root, "grace_period"), out);
    read_framework(&reading, root, out);
    reading_stores(&reading, yml_get(root, "data_stores"), out);
    reading_variables(&reading, root, out);
    reading_metrics(&reading, yml_get(root, "evaluation_metrics"), &out->metrics);
}
