#include "manifest/manifest.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "manifest/reading.h"

enum { GRACE_SECONDS_DEFAULT = 30, GRACE_SECONDS_MAX = 3600 };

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
    manifest->command = reading_command(reading, command);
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

struct err *manifest_read_priority(const struct yml *node, int *priority)
{
    static const int named[] = { -10, 0, 10 };
    if (!node)
        return NULL;
    TRY(yml_expect(node, YML_SCALAR));
    int choice;
    int64_t number;
    AUTO(err) no_name = yml_choice(node, WORDS("low", "normal", "high"), &choice);
    AUTO(err) no_number = yml_int(node, -MANIFEST_PRIORITY_MAX, MANIFEST_PRIORITY_MAX, &number);
    if (no_name && no_number)
        return yml_refuse(node, "'%.40s' will not do; write low, normal, high, or a whole number from %d to %d",
                          node->text, -MANIFEST_PRIORITY_MAX, MANIFEST_PRIORITY_MAX);
    *priority = no_name ? (int)number : named[choice];
    return NULL;
}

static void read_scheduling(const struct reading *reading, const struct yml *root, struct manifest *manifest)
{
    const struct yml *priority = yml_get(root, "priority"), *time_limit = yml_get(root, "time_limit");
    const struct yml *retries = yml_get(root, "retries"), *disk = yml_get(root, "disk");
    if (reading_is(reading, priority, YML_SCALAR))
        findings_check(reading->findings, priority, manifest_read_priority(priority, &manifest->priority));
    if (reading_is(reading, time_limit, YML_SCALAR))
        findings_check(reading->findings, time_limit,
                       quantity_read_duration(time_limit, &manifest->time_limit_seconds));
    if (reading_is(reading, disk, YML_SCALAR))
        findings_check(reading->findings, disk, quantity_read_size(disk, &manifest->disk));
    int64_t count = 0;
    reading_check_number(reading, retries, yml_int(retries, 0, MANIFEST_RETRIES_MAX, &count));
    manifest->retries = (int)count;
}

void manifest_read(struct arena *arena, const struct yml *root, struct variables given, struct manifest *out,
                   struct findings *findings)
{
    static const char *const keys[] = { "name",
                                        "description",
                                        "version",
                                        "cpus",
                                        "gpus",
                                        "gpu_type",
                                        "memory",
                                        "storage",
                                        "learners",
                                        "data_stores",
                                        "framework",
                                        "evaluation_metrics",
                                        "grace_period",
                                        "env",
                                        "hyperparams",
                                        "chief",
                                        "ps",
                                        "evaluator",
                                        "completion",
                                        "priority",
                                        "time_limit",
                                        "retries",
                                        "disk",
                                        "sweep",
                                        NULL };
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
    read_framework(&reading, root, out);
    reading_roles(&reading, root, out);
    read_grace_period(&reading, yml_get(root, "grace_period"), out);
    read_scheduling(&reading, root, out);
    reading_stores(&reading, yml_get(root, "data_stores"), out);
    reading_variables(&reading, root, out);
    reading_metrics(&reading, yml_get(root, "evaluation_metrics"), &out->metrics);
    reading_sweep(&reading, root, out);
}
