#include "manifest/reading.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

enum { PARALLEL_DEFAULT = 4, FAILURES_DEFAULT = 5, FACTOR_DEFAULT = 3, FACTOR_MAX = 100 };
enum { NAME_BYTES_MAX = MANIFEST_NAME_MAX - 6 }; /* a trial's is its sweep's, a slash and its number */
#define BUDGET_MAX INT64_C(1000000000000)

const char *const sweep_method_names[] = { "random", "grid", "asha", NULL };
const char *const sweep_goal_names[] = { "maximize", "minimize", NULL };

int rungs_count(const struct rungs *rungs)
{
    if (rungs->factor == 0)
        return 0;
    int count = 2;
    for (int64_t next = rungs->min * rungs->factor; next * rungs->factor <= rungs->max; next *= rungs->factor)
        count++;
    return count;
}

int64_t rungs_budget(const struct rungs *rungs, int rung)
{
    if (rung == rungs_count(rungs) - 1)
        return rungs->max;
    int64_t budget = rungs->min;
    while (rung-- > 0)
        budget *= rungs->factor;
    return budget;
}

bool sweep_metric_is(const char *metric, const char *label, const char *key)
{
    const size_t length = strlen(label);
    return text_equal(metric, key) ||
           (text_starts_with(metric, label) && metric[length] == '/' && text_equal(metric + length + 1, key));
}

static int64_t read_int(const struct reading *reading, const struct yml *node, int64_t min, int64_t max, int64_t usual)
{
    reading_check_number(reading, node, yml_int(node, min, max, &usual));
    return usual;
}

static int read_word(const struct reading *reading, const struct yml *node, const char *const *words)
{
    int index = 0;
    if (reading_is(reading, node, YML_SCALAR))
        findings_check(reading->findings, node, yml_choice(node, words, &index));
    return index;
}

/* Only a regex_extractor says beforehand what it will report. */
static void check_extracted(const struct reading *reading, const struct yml *node,
                            const struct evaluation_metrics *metrics)
{
    const char **names = NULL;
    size_t count = 0;
    for (size_t g = 0; g < metrics->n_groups; g++) {
        const struct metric_group *group = &metrics->groups[g];
        for (size_t s = 0; s < group->n_scalars; s++) {
            if (sweep_metric_is(node->text, group->label, group->scalars[s].key))
                return;
            *ARENA_PUSH(reading->arena, names, count) =
                arena_printf(reading->arena, "%.40s/%.40s", group->label, group->scalars[s].key);
        }
    }
    *ARENA_PUSH(reading->arena, names, count) = NULL;
    findings_refuse(reading->findings, node, "no group of `evaluation_metrics` has this among its scalars; %s%.400s",
                    *names ? "write one of " : "add it to one", text_join(reading->arena, names));
}

static const char *read_metric(const struct reading *reading, const struct yml *node, const struct manifest *manifest)
{
    const struct evaluation_metrics *metrics = &manifest->metrics;
    const char *metric = reading_text(reading, node, (size_t)2 * MANIFEST_NAME_MAX);
    const bool by_default = !metrics->stated && text_equal(manifest->framework ?: "native", "native");
    if (metric && metrics->type == COLLECT_REGEX)
        check_extracted(reading, node, metrics);
    else if (metric && metrics->type == COLLECT_NOTHING && !by_default)
        findings_refuse(reading->findings, node,
                        "nothing collects this job's metrics; add, for example, `evaluation_metrics: {type: "
                        "tensorboard}`");
    return metric;
}

static void read_rungs(const struct reading *reading, const struct yml *block, const struct manifest *manifest,
                       struct sweep *sweep)
{
    if (!reading_keys(reading, block, WORDS("variable", "min", "max", "factor")))
        return;
    const struct yml *variable = yml_get(block, "variable"), *max = reading_require(reading, block, "max", "27");
    struct rungs *rungs = &sweep->rungs;
    *rungs = (struct rungs){
        .variable = reading_text(reading, variable, MANIFEST_NAME_MAX),
        .min = read_int(reading, reading_require(reading, block, "min", "1"), 1, BUDGET_MAX, 1),
        .max = read_int(reading, max, 1, BUDGET_MAX, BUDGET_MAX),
        .factor = (int)read_int(reading, yml_get(block, "factor"), 2, FACTOR_MAX, FACTOR_DEFAULT),
    };
    if (max && rungs->max <= rungs->min)
        findings_refuse(reading->findings, max, "this leaves no rung to go on to; make it greater than `min`");
    if (rungs->variable)
        reading_check_setting(reading, variable, rungs->variable, manifest);
    for (size_t i = 0; i < sweep->space.count; i++)
        if (text_equal(sweep->space.dimensions[i].name, rungs->variable))
            findings_refuse(reading->findings, variable, "`space` sets this variable too; take it out of there");
}

static void size_grid(const struct reading *reading, const struct yml *block, struct sweep *sweep)
{
    const struct yml *space = yml_get(block, "space"), *trials = yml_get(block, "trials");
    for (const struct dimension *each = sweep->space.dimensions; each < sweep->space.dimensions + sweep->space.count;
         each++)
        if (isinf(dimension_size(each)))
            findings_refuse(reading->findings, yml_get(space, each->name),
                            "a grid must know how many values to try; add, for example, `points: 5`");
    if (!findings_sound(reading->findings, space))
        return;
    const double size = space_size(sweep->space);
    if (size > SWEEP_TRIALS_MAX)
        findings_refuse(reading->findings, space,
                        "this grid has %.15g points, and the limit is %d; list fewer values, or use `method: random`",
                        size, SWEEP_TRIALS_MAX);
    else if (sweep->trials > 0 && size > sweep->trials)
        findings_refuse(reading->findings, trials,
                        "the grid has %.0f points, which is more; leave this out, or use `method: random`", size);
    else
        sweep->trials = (int)size;
    sweep->seed = 0; /* nothing is drawn */
}

static void size_draws(const struct reading *reading, const struct yml *block, struct sweep *sweep)
{
    const double size = space_size(sweep->space);
    if (sweep->trials <= size || !findings_sound(reading->findings, yml_get(block, "space")))
        return;
    sweep->trials = (int)size;
    findings_warn(reading->findings, yml_get(block, "trials"),
                  "the space has no more points than %d, and each is tried once", sweep->trials);
}

void reading_sweep(const struct reading *reading, const struct yml *root, struct manifest *manifest)
{
    const struct yml *block = yml_get(root, "sweep");
    if (!reading_keys(
            reading, block,
            WORDS("method", "metric", "goal", "trials", "parallel", "seed", "max_failures", "space", "rungs")))
        return;
    struct sweep *sweep = manifest->sweep = ARENA_NEW(reading->arena, struct sweep, 1);
    const struct yml *method = yml_get(block, "method");
    sweep->method = read_word(reading, method, sweep_method_names);
    sweep->metric = read_metric(reading, reading_require(reading, block, "metric", "test/accuracy"), manifest);
    sweep->goal = read_word(reading, reading_require(reading, block, "goal", "maximize"), sweep_goal_names);
    sweep->trials = (int)read_int(reading, yml_get(block, "trials"), 1, SWEEP_TRIALS_MAX, 0);
    sweep->parallel = (int)read_int(reading, yml_get(block, "parallel"), 1, SWEEP_PARALLEL_MAX, PARALLEL_DEFAULT);
    sweep->max_failures = (int)read_int(reading, yml_get(block, "max_failures"), 1, SWEEP_TRIALS_MAX, FAILURES_DEFAULT);
    sweep->seed = read_int(reading, yml_get(block, "seed"), 0, UINT32_MAX, 0);
    const struct yml *space = reading_require(reading, block, "space", "{learning_rate: {log: [1e-4, 1e-1]}}");
    sweep->space = reading_space(reading, space, manifest);
    if (manifest->name && strlen(manifest->name) > NAME_BYTES_MAX)
        findings_refuse(reading->findings, yml_get(root, "name"), "a sweep's name may have %d bytes; shorten it",
                        NAME_BYTES_MAX);
    if (!findings_sound(reading->findings, method)) /* on which the rest depends */
        return;
    if (sweep->method == SWEEP_ASHA)
        read_rungs(reading, reading_require(reading, block, "rungs", "{variable: epochs, min: 1, max: 27}"), manifest,
                   sweep);
    else if (yml_get(block, "rungs"))
        findings_refuse(reading->findings, yml_get(block, "rungs"), "only ASHA has rungs; write `method: asha`");
    if (space && sweep->method == SWEEP_GRID)
        size_grid(reading, block, sweep);
    else if (space && reading_require(reading, block, "trials", "20"))
        size_draws(reading, block, sweep);
}
