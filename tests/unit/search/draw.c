#include "given.h"

#include <math.h>
#include <stdlib.h>

#include "base/buf.h"
#include "base/text.h"
#include "search/draw.h"

/* "a b, c d" for two trials of two settings. */
static const char *all_drawn(struct arena *arena, const char *members)
{
    const struct sweep *sweep = given_sweep(arena, members).sweep;
    AUTO_BUF text = { 0 };
    for (int number = 1; number <= sweep->trials; number++) {
        const struct value *values = draw_values(arena, sweep, number);
        for (size_t i = 0; i < sweep->space.count; i++)
            buf_printf(&text, "%s%s", i > 0 ? " " : number > 1 ? ", " : "", values[i].text);
    }
    return arena_strdup(arena, buf_text(&text));
}

Test(draw, a_grid_is_nested_loops_over_evenly_spaced_points)
{
    static const char *const cases[][2] = {
        { "x: [b, 1e-5], y: {integer: [-1, 1]}", "b -1, b 0, b 1, 1e-5 -1, 1e-5 0, 1e-5 1" },
        { "x: {log: [1e-5, 1e-2], points: 4}", "1e-05, 0.0001, 0.001, 0.01" },
        { "x: {uniform: [-0.1, 0.2], points: 4}", "-0.1, 0, 0.1, 0.2" },
        { "x: {uniform: [0.9999, 0.99999], points: 3}", "0.9999, 0.999945, 0.99999" },
        { "x: {log_integer: [16, 256], points: 5}", "16, 32, 64, 128, 256" },
        { "x: {integer: [1, 3], points: 9}", "1, 2, 3" },
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT(cases); i++)
        cr_expect_str_eq(all_drawn(arena, arena_printf(arena, "method: grid, space: {%s}", cases[i][0])), cases[i][1]);
}

Test(draw, draws_stay_in_their_ranges_and_are_spread_as_each_says)
{
    enum { DRAWS = 4000 };
    static const double low[] = { -2, 1e-6, 1, 1 }, high[] = { 6, 1e-2, 4, 4 }, cut[] = { 0, 1e-5, 1, 1 };
    const double share[] = { 0.25, 0.25, 0.25, log(3) / log(9) }; /* that is at or below the cut */
    AUTO(arena) arena = arena_new();
    const struct sweep *sweep = given_sweep(arena, "trials: 4000, seed: 11, space: {a: {uniform: [-2, 6]}, b: {log: "
                                                   "[1e-6, 1e-2]}, c: {integer: [1, 4]}, d: {log_integer: [1, 4]}}")
                                    .sweep;
    int below[4] = { 0 }, both_below = 0;
    for (int number = 1; number <= DRAWS; number++) {
        const struct value *values = draw_values(arena, sweep, number);
        double x[4];
        for (int i = 0; i < 4; i++) {
            cr_assert(text_to_double(values[i].text, &x[i]) && x[i] >= low[i] && x[i] <= high[i], "%s", values[i].text);
            below[i] += x[i] <= cut[i];
        }
        cr_assert(x[2] == floor(x[2]) && x[3] == floor(x[3]));
        both_below += x[0] <= cut[0] && x[1] <= cut[1];
    }
    for (int i = 0; i < 4; i++)
        cr_expect_float_eq((double)below[i] / DRAWS, share[i], 0.025, "dimension %d", i);
    cr_expect_float_eq((double)both_below / DRAWS, 0.0625, 0.015);
}

Test(draw, a_space_that_can_be_counted_gives_each_point_once)
{
    for (int size = 1; size <= 70; size++) {
        AUTO(arena) arena = arena_new();
        const char *members = arena_printf(arena, "trials: %d, seed: %d, space: {x: {integer: [1, %d]}, y: [0, 1]}",
                                           2 * size, size, size);
        const struct sweep *sweep = given_sweep(arena, members).sweep;
        bool seen[71][2] = { 0 };
        for (int number = 1; number <= 2 * size; number++) {
            const struct value *values = draw_values(arena, sweep, number);
            bool *point = &seen[strtol(values[0].text, NULL, 10)][strtol(values[1].text, NULL, 10)];
            cr_assert(!*point, "%s", members);
            *point = true;
        }
    }
}

/* A sweep that is under way during an upgrade goes on with the new release's draws. */
Test(draw, the_seed_decides_the_draws_for_good_and_asha_shares_them)
{
    AUTO(arena) arena = arena_new();
    const char *first = all_drawn(arena, "trials: 3, space: {x: {log: [1e-4, 1]}}");
    cr_expect_str_eq(first, "0.1244, 0.01115, 0.1229");
    cr_expect_str_eq(all_drawn(arena, "trials: 4, space: {x: {integer: [1, 100]}}"), "8, 16, 73, 39");
    cr_expect_str_neq(all_drawn(arena, "trials: 3, seed: 1, space: {x: {log: [1e-4, 1]}}"), first);
    cr_expect_str_eq(all_drawn(arena, "method: asha, rungs: {min: 1, max: 9}, trials: 3, space: {x: {log: [1e-4, 1]}}"),
                     first);
}

Test(draw, a_trial_is_a_plain_job_that_pauses_below_the_top_rung)
{
    AUTO(arena) arena = arena_new();
    const struct manifest of_sweep =
        given_sweep(arena, "method: asha, trials: 1, space: {x: [adam]}, rungs: {variable: n, min: 2, max: 18}");
    struct manifest spec = draw_spec(arena, &of_sweep, 1);
    cr_assert(!spec.sweep && spec.pauses && text_equal(spec.name, "s/1") && spec.hyperparams.count == 3);
    cr_assert_str_eq(variable_named(spec.hyperparams, "kept")->value, "7");
    cr_assert(text_equal(spec.hyperparams.items[1].value, "adam") && spec.hyperparam_types[1] == VALUE_TEXT);
    cr_assert_str_eq(variable_named(spec.hyperparams, "n")->value, "2");
    cr_assert_str_eq(variable_named(of_sweep.hyperparams, "x")->value, "0");

    draw_set_rung(arena, &of_sweep.sweep->rungs, 2, &spec);
    cr_assert(!spec.pauses && text_equal(variable_named(spec.hyperparams, "n")->value, "18"));
}
