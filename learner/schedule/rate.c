#include "schedule/rate.h"

#include <math.h>

#define STEPS_MAX 1e12

struct decay {
    struct form form;
    /* The share of the peak that is left once `done` steps have been taken. */
    double (*share)(const struct rate_plan *plan, const struct span *span, int64_t done);
};

static double constant_share(const struct rate_plan *plan, const struct span *span, int64_t done)
{
    (void)plan, (void)span, (void)done;
    return 1;
}

static const struct decay constant = { { .name = "constant", .example = "constant" }, constant_share };

enum step_setting { STEP_EVERY, STEP_FACTOR, STEP_UNIT };
enum step_unit { UNIT_EPOCHS, UNIT_STEPS };

static double step_share(const struct rate_plan *plan, const struct span *span, int64_t done)
{
    int64_t units = plan->settings[STEP_UNIT] == UNIT_EPOCHS ? done / span->steps_per_epoch : done;
    int64_t drops = units / (int64_t)plan->settings[STEP_EVERY];
    return pow(plan->settings[STEP_FACTOR], (double)drops);
}

static const struct decay stepwise = {
    .form = {
        .name = "step",
        .example = "step: {every: 10, factor: 0.1}",
        .settings = {
            [STEP_EVERY] = { "every", 1, STEPS_MAX, .required = true, .whole = true },
            [STEP_FACTOR] = { "factor", 1e-6, 1, .fallback = 0.1 },
            [STEP_UNIT] = { "unit", .choices = (const char *const[]){ "epochs", "steps", NULL } },
        },
    },
    .share = step_share,
};

enum cosine_setting { COSINE_FLOOR, COSINE_STEPS };

static int64_t cosine_end(const struct rate_plan *plan, const struct span *span)
{
    return plan->settings[COSINE_STEPS] > 0 ? (int64_t)plan->settings[COSINE_STEPS] : span->last_step;
}

static double cosine_share(const struct rate_plan *plan, const struct span *span, int64_t done)
{
    int64_t end = cosine_end(plan, span);
    if (end == 0 || done < plan->warmup_steps)
        return 1;
    double way = done >= end ? 1 : (double)(done - plan->warmup_steps) / (double)(end - plan->warmup_steps);
    double lowest = plan->settings[COSINE_FLOOR];
    return lowest + (1 - lowest) * (1 + cos(M_PI * way)) / 2;
}

static const struct decay cosine = {
    .form = {
        .name = "cosine",
        .example = "cosine: {floor: 0.1}",
        .settings = {
            [COSINE_FLOOR] = { "floor", 0, 1, .fallback = 0 },
            [COSINE_STEPS] = { "steps", 1, STEPS_MAX, .fallback = 0, .whole = true },
        },
    },
    .share = cosine_share,
};

const struct form *const rate_forms[] = { &cosine.form, &stepwise.form, &constant.form, NULL };
const struct form *const rate_constant = &constant.form;

double rate_at(const struct rate_plan *plan, const struct span *span, int64_t step)
{
    double warmth = step < plan->warmup_steps ? (double)step / (double)plan->warmup_steps : 1;
    return plan->peak * warmth * ((const struct decay *)plan->form)->share(plan, span, step - 1);
}

bool rate_follows_end(const struct rate_plan *plan)
{
    return plan->form == &cosine.form && plan->settings[COSINE_STEPS] == 0;
}
