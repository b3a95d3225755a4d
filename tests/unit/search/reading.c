#include "given.h"

#include "job/job.h"
#include "manifest/write.h"

#define ONE "trials: 2, space: {x: [1, 2]}"
#define CORE(flags) "framework: {name: native, version: 1, command: 'ffdl-learner train model.yml " flags "'}"

Test(reading, each_fault_is_one_error_that_names_its_field_and_the_cure)
{
    static const char *const cases[][3] = {
        { "trials: 2, space: {x: {uniform: [2, 1]}}", "",
          "sweep.space.x.uniform: this range is empty; write the least" },
        { "trials: 2, space: {x: {log: [1, 1]}}", "", "sweep.space.x.log: this range is empty; write two different" },
        { "trials: 2, space: {x: {integer: [3, 2]}}", "", "sweep.space.x.integer: this range is empty" },
        { "trials: 2, space: {x: {integer: [0.2, 0.8]}}", "", "m.yml:4: sweep.space.x.integer[0]: '0.2' will not do" },
        { "trials: 2, space: {x: {log: [0, 1]}}", "", "a logarithmic range lies above 0" },
        { "trials: 2, space: {x: {uniform: [0, .inf]}}", "", "'.inf' will not do" },
        { "trials: 2, space: {x: {uniform: [1]}}", "", "write the least and the greatest value" },
        { "trials: 2, space: {x: {uniform: [0, 1], log: [1, 2]}}", "", "write a list of choices, or one range" },
        { "trials: 2, space: {x: 5}", "", "sweep.space.x: write a list of choices, or one range" },
        { "trials: 2, space: {x: []}", "", "sweep.space.x: has 0 choices" },
        { "trials: 2, space: {x: [a, b, a]}", "", "sweep.space.x[2]: 'a' comes twice" },
        { "trials: 2, space: {x: [[128, 64], 1]}", "", "sweep.space.x[0]: a variable holds one value" },
        { "trials: 2, space: {}", "", "sweep.space: there is nothing to search" },
        { "space: {x: [1]}", "", "add, for example, `trials: 20`" },
        { "trials: 5001, space: {x: [1]}", "", "sweep.trials: '5001' will not do" },
        { "method: grid, space: {x: {log: [1, 2]}}", "", "sweep.space.x: a grid must know how many values" },
        { "method: grid, space: {x: {integer: [1, 5001]}}", "", "this grid has 5001 points, and the limit is 5000" },
        { "method: grid, space: {x: {integer: [1, 1e12]}, y: {integer: [1, 1e12]}}", "", "grid has 1e+24 points" },
        { "method: grid, trials: 2, space: {x: [1, 2, 3]}", "", "sweep.trials: the grid has 3 points" },
        { "method: hyperband, " ONE, "", "use one of random, grid, asha" },
        { "method: asha, " ONE, "", "add, for example, `rungs: {variable: epochs" },
        { "method: asha, rungs: {min: 3, max: 3}, " ONE, "", "sweep.rungs.max: this leaves no rung to go on to" },
        { "method: asha, rungs: {variable: x, min: 1, max: 3}, " ONE, "", "`space` sets this variable too" },
        { "rungs: {min: 1, max: 3}, " ONE, "", "only ASHA has rungs" },
        { "trials: 1, space: {learning-rate: [1]}", "", "not a variable's name" },
        { "trials: 1, space: {PATH: [a]}", "", "the platform sets this variable itself" },
        { "trials: 1, space: {RANDOM: [1]}", "", "bash keeps this variable for itself" },
        { "trials: 1, space: {y: [1]}", "env: {y: 2}", "sweep.space.y: `env` has a variable of this name too" },
        { "trials: 1, space: {y: [1]}", "ps: {env: {y: 2}}", "sweep.space.y: `env` has a variable of this name too" },
        { ONE, CORE("--seed $xy"), "sweep.space.x: ffdl-learner would never see this" },
        { "method: asha, rungs: {variable: n, min: 1, max: 3}, " ONE, CORE("--seed ${x}"),
          "sweep.rungs.variable: ffdl-learner would never see this" },
        { ONE, "framework: {name: pytorch, version: 2, command: t}", "sweep.metric: nothing collects" },
        { ONE, "evaluation_metrics: {type: none}", "sweep.metric: nothing collects" },
        { ONE, "evaluation_metrics: {type: regex_extractor, groups: {g: {regex: r, scalars: {loss: {value: 1}}}}}",
          "among its scalars; write one of g/loss" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(arena) arena = arena_new();
        struct findings findings = { .arena = arena };
        given_manifest(&findings, cases[i][0], cases[i][1]);
        const char *errors = findings_text(&findings, FINDING_ERROR);
        cr_expect(findings.count_of[FINDING_ERROR] == 1 && strstr(errors, cases[i][2]), "%s: %s", cases[i][0], errors);
    }
}

Test(reading, a_grid_may_be_as_large_as_the_limit_and_a_small_space_bounds_the_trials)
{
    AUTO(arena) arena = arena_new();
    struct findings findings = { .arena = arena };
    cr_assert_eq(given_sweep(arena, "method: grid, space: {x: {integer: [1, 2500]}, y: [a, b]}").sweep->trials, 5000);
    cr_assert_eq(given_manifest(&findings, "trials: 20, space: {x: [1, 2], y: {integer: [0, 2]}}", "").sweep->trials,
                 6);
    cr_assert(strstr(findings_text(&findings, FINDING_WARNING), "no more points than 6"));
}

Test(reading, rungs_grow_by_the_factor_and_end_at_the_most)
{
    static const struct {
        struct rungs rungs;
        int count;
        int64_t budgets[4];
    } cases[] = {
        { { NULL, 1, 27, 3 }, 4, { 1, 3, 9, 27 } },
        { { NULL, 1, 26, 3 }, 3, { 1, 3, 26 } },
        { { NULL, 400, 4800, 3 }, 3, { 400, 1200, 4800 } },
        { { NULL, 1, 2, 100 }, 2, { 1, 2 } },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cr_assert_eq(rungs_count(&cases[i].rungs), cases[i].count);
        for (int rung = 0; rung < cases[i].count; rung++)
            cr_assert_eq(rungs_budget(&cases[i].rungs, rung), cases[i].budgets[rung]);
    }
    cr_assert_eq(rungs_count(&(struct rungs){ NULL, 1, 1000000000000, 2 }), 40);
}

static const char *stored(struct arena *arena, const struct manifest *spec)
{
    json_auto_t *json = job_spec_to_json(spec);
    return json_print(arena, json);
}

Test(reading, a_sweep_is_the_same_once_stored_and_written_as_a_manifest)
{
    static const char *const cases[] = {
        "method: asha, goal: minimize, trials: 9, parallel: 3, seed: 4294967295, max_failures: 2, space: {"
        "a: [1e-5, '1.10', true, 007, ''], b: {log: [1e-7, 0.3]}, c: {uniform: [-1, 0]}, d: {log_integer: [1, 9], "
        "points: 3}}, rungs: {variable: n, min: 2, max: 1000000000000, factor: 4}",
        "method: grid, seed: 3, space: {a: {choices: [x]}, b: {integer: [-3, 3]}}",
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(arena) arena = arena_new();
        struct manifest spec = given_sweep(arena, cases[i]), loaded, again;
        const char *first = stored(arena, &spec);
        json_auto_t *json = NULL;
        CHECK_OK(json_parse(first, strlen(first), &json));
        CHECK_OK(job_spec_from_json(arena, json, &loaded));
        const char *text = manifest_write(arena, &loaded, &(struct variables){ 0 });
        const struct yml *root;
        struct findings findings = { .arena = arena };
        CHECK_OK(yml_parse(arena, "m.yml", text, strlen(text), &root));
        manifest_read(arena, root, (struct variables){ 0 }, &again, &findings);
        cr_assert(findings.count == 0 && again.sweep, "%s", text);
        cr_assert_str_eq(stored(arena, &again), first);
    }
}
