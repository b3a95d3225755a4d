/* Reading a sweep's `space`, and seeing that the command can receive what it sets. */
#include "manifest/reading.h"

#include <string.h>

#include "base/text.h"

#define WHOLE_MAX INT64_C(1000000000000)
#define NUMBER_MAX 1e100

/* Bash gives these values of its own, or is changed by them. */
static bool is_the_shells(const char *name)
{
    return text_starts_with(name, "BASH") ||
           text_is_among(name, WORDS("_", "EPOCHREALTIME", "EPOCHSECONDS", "EUID", "GROUPS", "HISTCMD", "IFS", "LINENO",
                                     "OLDPWD", "OPTERR", "OPTIND", "PPID", "PS1", "PS2", "PS4", "PWD", "RANDOM",
                                     "SHELLOPTS", "SHLVL", "SRANDOM", "UID"));
}

static bool mentions(const char *command, const char *name)
{
    for (const char *c = command; (c = strchr(c, '$'));) {
        c += c[1] == '{' ? 2 : 1;
        if (text_starts_with(c, name) && variable_name_length(c) == strlen(name))
            return true;
    }
    return false;
}

/* A script may look in its environment, but the training core looks only at its flags. */
static bool reaches_a_command(struct arena *arena, const struct manifest *manifest, const char *name)
{
    for (enum role role = 0; role < ROLE_COUNT && manifest->command; role++) {
        const char *line =
            text_trim(arena, manifest_command_line(arena, manifest->roles[role].command ?: manifest->command));
        if (!text_starts_with(line, "ffdl-learner ") || strpbrk(line, ";&|`(") || mentions(line, name))
            return true;
    }
    return !manifest->command || text_equal(name, "OMP_NUM_THREADS");
}

void reading_check_setting(const struct reading *reading, const struct yml *node, const char *name,
                           const struct manifest *manifest)
{
    struct err *err = variable_check_name(manifest->env, name);
    for (enum role role = 0; role < ROLE_COUNT && !err; role++)
        err = variable_check_name(manifest->roles[role].env, name);
    if (!findings_check(reading->findings, node, err))
        return;
    if (is_the_shells(name))
        findings_refuse(reading->findings, node, "bash keeps this variable for itself; choose another name");
    else if (!reaches_a_command(reading->arena, manifest, name))
        findings_refuse(reading->findings, node,
                        "ffdl-learner would never see this; pass it in the command, as in `--%.40s $%.40s`", name,
                        name);
}

static void read_choices(const struct reading *reading, const struct yml *list, struct dimension *dimension)
{
    if (!reading_is(reading, list, YML_LIST))
        return;
    if (list->count == 0 || list->count > SWEEP_CHOICES_MAX) {
        findings_refuse(reading->findings, list, "has %zu choices; list from 1 to %d", list->count, SWEEP_CHOICES_MAX);
        return;
    }
    for (size_t i = 0; i < list->count; i++) {
        const struct yml *item = list->items[i];
        const char *text = reading_hyperparam(reading, item) ? reading_text(reading, item, MANIFEST_NAME_MAX) : NULL;
        for (size_t earlier = 0; text && earlier < dimension->n_choices; earlier++)
            if (text_equal(dimension->choices[earlier].text, text))
                findings_refuse(reading->findings, item, "'%.40s' comes twice; keep one", text);
        if (text)
            *ARENA_PUSH(reading->arena, dimension->choices, dimension->n_choices) =
                (struct value){ text, variable_type_of(item) };
    }
}

static struct err *read_end(const struct dimension *range, const struct yml *node, double *end)
{
    if (!dimension_is_whole(range))
        return yml_number(node, -NUMBER_MAX, NUMBER_MAX, end);
    int64_t whole = 0;
    TRY(yml_int(node, -WHOLE_MAX, WHOLE_MAX, &whole));
    *end = (double)whole;
    return NULL;
}

static struct err *read_ends(const struct yml *ends, struct dimension *range)
{
    if (ends->kind != YML_LIST || ends->count != 2)
        return yml_refuse(ends, "write the least and the greatest value, as in [1, 10]");
    TRY(read_end(range, ends->items[0], &range->low));
    TRY(read_end(range, ends->items[1], &range->high));
    if (range->low > range->high)
        return yml_refuse(ends, "this range is empty; write the least value first");
    if (range->low == range->high && !dimension_is_whole(range))
        return yml_refuse(ends, "this range is empty; write two different ends, or put the value in `hyperparams`");
    if (range->low <= 0 && dimension_is_logarithmic(range))
        return yml_refuse(ends, "a logarithmic range lies above 0; raise its least value, or use a plain range");
    return NULL;
}

static void read_range(const struct reading *reading, const struct yml *ends, const struct yml *points,
                       struct dimension *range)
{
    int64_t count = 0;
    reading_check_number(reading, points, yml_int(points, 2, SWEEP_CHOICES_MAX, &count));
    range->points = (int)count;
    if (findings_check(reading->findings, ends, read_ends(ends, range)))
        dimension_lay_points(reading->arena, range);
}

static void read_dimension(const struct reading *reading, const struct yml *node, struct dimension *dimension)
{
    if (node->kind == YML_LIST) {
        read_choices(reading, node, dimension);
        return;
    }
    const struct yml *values = NULL, *points = yml_get(node, "points");
    int kinds = 0;
    for (enum dimension_kind kind = 0; kind < DIMENSION_KIND_COUNT; kind++)
        if (yml_get(node, dimension_kind_names[kind])) {
            values = yml_get(node, dimension_kind_names[kind]);
            dimension->kind = kind;
            kinds++;
        }
    if (kinds != 1) {
        findings_refuse(reading->findings, node,
                        "write a list of choices, or one range: {uniform: [0, 1]}, {log: [1e-4, 1]}, {integer: [1, 8]} "
                        "or {log_integer: [16, 512]}");
        return;
    }
    if (dimension->kind == DIMENSION_CHOICES) {
        reading_keys(reading, node, WORDS("choices"));
        read_choices(reading, values, dimension);
    } else {
        reading_keys(reading, node, WORDS(values->key, "points"));
        read_range(reading, values, points, dimension);
    }
}

static size_t bytes_of(struct variables variables)
{
    size_t bytes = 0;
    for (size_t i = 0; i < variables.count; i++)
        bytes += strlen(variables.items[i].name) + strlen(variables.items[i].value);
    return bytes;
}

/* Every trial must be a job that could have been submitted. The space counts for one more, which is a rung's. */
static void check_room(const struct reading *reading, const struct yml *node, struct space space,
                       const struct manifest *manifest)
{
    size_t bytes = 0;
    for (enum role role = 0; role < ROLE_COUNT; role++)
        bytes = MAX(bytes, bytes_of(manifest->roles[role].env));
    bytes += bytes_of(manifest->env) + bytes_of(manifest->hyperparams) + (space.count + 1) * 2 * MANIFEST_NAME_MAX;
    if (bytes > MANIFEST_VARIABLES_BYTES_MAX || manifest->hyperparams.count + space.count >= MANIFEST_VARIABLES_MAX)
        findings_refuse(reading->findings, node,
                        "`env` and `hyperparams` leave too little room for these; move some to the model's files");
}

struct space reading_space(const struct reading *reading, const struct yml *node, const struct manifest *manifest)
{
    struct space space = { 0 };
    for (const struct yml *const *item = reading_items(reading, node, SWEEP_DIMENSIONS_MAX); *item; item++) {
        struct dimension dimension = { .name = (*item)->key };
        if (strlen(dimension.name) > MANIFEST_NAME_MAX)
            findings_refuse(reading->findings, *item, "a name may have %d bytes; shorten it", MANIFEST_NAME_MAX);
        reading_check_setting(reading, *item, dimension.name, manifest);
        read_dimension(reading, *item, &dimension);
        if (findings_sound(reading->findings, *item))
            *ARENA_PUSH(reading->arena, space.dimensions, space.count) = dimension;
    }
    if (node && node->kind == YML_MAP && node->count == 0)
        findings_refuse(reading->findings, node, "there is nothing to search; add, for example, `seed: [1, 2, 3]`");
    if (space.count > 0)
        check_room(reading, node, space, manifest);
    return space;
}
