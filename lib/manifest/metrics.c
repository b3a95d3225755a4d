/* The manifest's `evaluation_metrics`. A job can run without them, so what is not understood is only a warning, unless
 * it is in the groups of a regex_extractor, which would then collect something other than was asked for. */
#include "manifest/reading.h"

#include <strings.h>

#include "base/text.h"

enum { LOOKAHEAD_DEFAULT = 4, REGEX_MAX = 16 << 10 };

const char *const metric_type_names[] = { "STRING", "JSONSTRING", "INT", "FLOAT", NULL };

static const struct {
    const char *name;
    enum collector_type type;
} collectors[] = {
    { "tensorboard", COLLECT_TENSORBOARD },
    { "tensorboard_extractor", COLLECT_TENSORBOARD },
    { "regex_extractor", COLLECT_REGEX },
    { "emetrics_file", COLLECT_FILE },
    { "file", COLLECT_FILE },
    { "optivist", COLLECT_FILE },
    { "none", COLLECT_NOTHING },
    { "null", COLLECT_NOTHING },
    { "nil", COLLECT_NOTHING },
    { "logger", COLLECT_NOTHING },
};

static void read_type(const struct reading *reading, const struct yml *node, struct evaluation_metrics *metrics)
{
    const char *name = node->text ? text_trim(reading->arena, node->text) : "";
    for (size_t i = 0; i < COUNT(collectors); i++)
        if (strcasecmp(name, collectors[i].name) == 0) {
            metrics->type = collectors[i].type;
            metrics->stated = true;
            return;
        }
    findings_warn(reading->findings, node,
                  "there is no collector '%.40s', so it is ignored; use tensorboard, regex_extractor or emetrics_file",
                  name);
}

static struct metric_field *read_fields(const struct reading *reading, const struct yml *map, enum metric_type usual,
                                        size_t *count)
{
    struct metric_field *fields = NULL;
    for (const struct yml *const *item = reading_items(reading, map, MANIFEST_GROUPS_MAX); *item; item++) {
        if (!reading_keys(reading, *item, WORDS("type", "value")))
            continue;
        const struct yml *type_node = yml_get(*item, "type");
        int type = usual;
        if (reading_is(reading, type_node, YML_SCALAR))
            findings_check(reading->findings, type_node, yml_choice(type_node, metric_type_names, &type));
        const char *value = reading_text(reading, reading_require(reading, *item, "value", "$loss"), MANIFEST_NAME_MAX);
        *ARENA_PUSH(reading->arena, fields, *count) = (struct metric_field){ (*item)->key, type, value };
    }
    return fields;
}

static void read_group(const struct reading *reading, const struct yml *node, struct metric_group *group)
{
    group->label = node->key;
    if (!reading_keys(reading, node, WORDS("regex", "meta", "etimes", "scalars")))
        return;
    group->regex = reading_text(reading, reading_require(reading, node, "regex", "'loss %{FLOAT:loss}'"), REGEX_MAX);
    group->etimes = read_fields(reading, yml_get(node, "etimes"), METRIC_STRING, &group->n_etimes);
    group->scalars = read_fields(reading, yml_get(node, "scalars"), METRIC_FLOAT, &group->n_scalars);
}

static void read_extractor(const struct reading *reading, const struct yml *block, struct evaluation_metrics *metrics)
{
    const struct yml *lookahead = yml_get(block, "line_lookahead"), *groups = yml_get(block, "groups");
    int64_t lines = 0;
    reading_check_number(reading, lookahead, yml_int(lookahead, 0, MANIFEST_LOOKAHEAD_MAX, &lines));
    metrics->line_lookahead = lines > 0 ? (int)lines : LOOKAHEAD_DEFAULT;
    for (const struct yml *const *item = reading_items(reading, groups, MANIFEST_GROUPS_MAX); *item; item++)
        read_group(reading, *item, ARENA_PUSH(reading->arena, metrics->groups, metrics->n_groups));
    if (metrics->n_groups == 0 && findings_sound(reading->findings, groups))
        findings_warn(reading->findings, block, "with no `groups` nothing is collected; add one that has a `regex`");
}

void reading_metrics(const struct reading *reading, const struct yml *block, struct evaluation_metrics *metrics)
{
    if (block && block->kind != YML_MAP) {
        findings_warn(reading->findings, block,
                      "ignored; write, for example, `evaluation_metrics: {type: tensorboard}`");
        return;
    }
    const struct yml *type = yml_get(block, "type"), *groups = yml_get(block, "groups");
    reading_keys(reading, block, WORDS("type", "in", "image_tag", "line_lookahead", "eventTypes", "groups"));
    if (type)
        read_type(reading, type, metrics);
    if (metrics->type == COLLECT_REGEX)
        read_extractor(reading, block, metrics);
    else if (groups)
        findings_warn(reading->findings, groups, "ignored; groups are for `type: regex_extractor`");
}
