#include <math.h>

#include "journal/bar.h"
#include "schedule/judging.h"
#include "support/support.h"

static struct rate_plan given_plan(const char *name, int64_t warmup_steps, const double *settings)
{
    const struct form *const *form = rate_forms;
    while (strcmp((*form)->name, name) != 0)
        form++;
    return (struct rate_plan){ 2, warmup_steps, *form, settings };
}

static void check_rates(struct rate_plan plan, struct span span, const double *expected, int64_t count)
{
    for (int64_t step = 1; step <= count; step++)
        cr_assert_float_eq(rate_at(&plan, &span, step), expected[step - 1], 1e-4, "step %d: %g", (int)step,
                           rate_at(&plan, &span, step));
}

#define CHECK_RATES(plan, steps_per_epoch, last_step, ...) \
    check_rates(plan, (struct span){ steps_per_epoch, last_step }, (double[]){ __VA_ARGS__ }, \
                COUNT(((double[]){ __VA_ARGS__ })))

Test(schedule, warm_up_rises_evenly_to_the_peak)
{
    CHECK_RATES(given_plan("constant", 4, NULL), 3, 6, 0.5, 1, 1.5, 2, 2, 2);
}

Test(schedule, a_step_schedule_drops_after_whole_epochs_or_steps)
{
    CHECK_RATES(given_plan("step", 0, (double[]){ 1, 0.5, 0 }), 3, 0, 2, 2, 2, 1, 1, 1, 0.5);
    CHECK_RATES(given_plan("step", 0, (double[]){ 2, 0.1, 1 }), 3, 0, 2, 2, 0.2, 0.2, 0.02);
}

Test(schedule, a_cosine_falls_from_the_end_of_warm_up_towards_its_floor)
{
    CHECK_RATES(given_plan("cosine", 2, (double[]){ 0, 0 }), 3, 6, 1, 2, 2, 1.7071, 1, 0.2929);
    CHECK_RATES(given_plan("cosine", 0, (double[]){ 0.25, 2 }), 3, 0, 2, 1.25, 0.5, 0.5);
    CHECK_RATES(given_plan("cosine", 4, (double[]){ 0, 0 }), 3, 2, 0.5, 1);
}

Test(schedule, a_cosine_with_no_end_stays_at_its_peak)
{
    struct rate_plan plan = given_plan("cosine", 0, (double[]){ 0, 0 });
    CHECK_RATES(plan, 3, 0, 2, 2, 2);
    cr_assert(rate_follows_end(&plan));
    plan = given_plan("cosine", 0, (double[]){ 0, 9 });
    cr_assert(!rate_follows_end(&plan));
}

static int count_tests(struct judging judging, int64_t steps_per_epoch, int64_t test_steps, int64_t epochs)
{
    int count = 0;
    for (int64_t step = 1; step <= epochs * steps_per_epoch; step++)
        count += judging_test_is_due(&judging, &(struct span){ steps_per_epoch, 0 }, test_steps, step);
    return count;
}

Test(judging, every_epoch_is_tested_unless_they_are_many_and_short)
{
    cr_assert_eq(count_tests((struct judging){ 0 }, 100, 10, 50), 50);
    cr_assert_eq(count_tests((struct judging){ 0 }, 5, 10, 100), 20 + 4);
    cr_assert_eq(count_tests((struct judging){ 0 }, 100, 1000, 100), 20 + 8);
    cr_assert_eq(count_tests((struct judging){ .patience = 3 }, 5, 10, 100), 100);
    cr_assert_eq(count_tests((struct judging){ .test_every = 7 }, 5, 10, 14), 10);
}

Test(judging, a_gain_too_small_to_count_still_makes_the_best_model)
{
    struct judging judging = { .patience = 2, .min_delta = 0.1 };
    struct standing standing = { 0 };
    const struct {
        double loss;
        bool best, gives_up;
    } tests[] = {
        { 1, true, false }, { 0.94, true, false }, { 0.88, true, false }, { 0.88, false, false }, { 0.8, true, true }
    };
    for (size_t i = 0; i < COUNT(tests); i++) {
        cr_assert_eq(judging_enter(&judging, &standing, i + 1, (struct score){ tests[i].loss, NAN }), tests[i].best);
        cr_assert_eq(judging_gives_up(&judging, &standing), tests[i].gives_up);
    }
    cr_assert(standing.best_step == 5 && standing.best.loss == 0.8);
}

Test(judging, accuracy_can_decide_instead_of_the_loss)
{
    struct judging judging = { .best_by = METRIC_ACCURACY };
    struct standing standing = { 0 };
    cr_assert(judging_enter(&judging, &standing, 1, (struct score){ 1, 0.5 }));
    cr_assert_not(judging_enter(&judging, &standing, 2, (struct score){ 0.5, 0.4 }));
    cr_assert(judging_enter(&judging, &standing, 3, (struct score){ 2, 0.6 }));
    cr_assert_not(judging_gives_up(&judging, &standing));
}

static void check_bar(struct bar bar, int columns, const char *expected)
{
    AUTO_BUF text = { 0 };
    bar_format(&bar, columns, &text);
    cr_assert_str_eq(buf_text(&text), expected);
}

Test(bar, the_time_left_follows_from_the_steps_since_it_began)
{
    check_bar((struct bar){ 50, 40, 100, 13, "loss 1" }, 44, "[#####-----]  50%  50/100  1:05 left  loss 1");
    check_bar((struct bar){ 1, 0, 100, 60, "loss 1" }, 36, "[--------]   1%  1/100  1:39:00 left");
    check_bar((struct bar){ 7, 0, 0, 61, "loss 1" }, 80, "step 7  1:01 so far  loss 1");
}

Test(bar, never_outgrows_the_screen)
{
    for (int columns = 0; columns < 120; columns++) {
        AUTO_BUF text = { 0 };
        bar_format(&(struct bar){ 12345, 0, INT64_C(1000000000000), 9, "loss 0.1234  accuracy 0.9" }, columns, &text);
        cr_assert_leq(text.length, (size_t)columns);
    }
}
