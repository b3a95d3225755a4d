#include "schedule/judging.h"

enum { STEPS_BETWEEN_TESTS_MIN = 100 };

const char *const metric_names[] = { "loss", "accuracy", NULL };

/* Many short epochs would spend more time on tests than on training, so some go untested, unless patience counts. */
bool judging_test_is_due(const struct judging *judging, const struct span *span, int64_t test_steps, int64_t step)
{
    if (judging->test_every > 0)
        return step % judging->test_every == 0;
    if (step % span->steps_per_epoch != 0)
        return false;
    int64_t epoch = step / span->steps_per_epoch;
    int64_t stride = divide_up(MAX(test_steps, STEPS_BETWEEN_TESTS_MIN), span->steps_per_epoch);
    return epoch <= JUDGING_EARLY_EPOCHS || judging->patience > 0 || epoch % stride == 0;
}

static double gain(const struct judging *judging, struct score from, struct score to)
{
    return judging->best_by == METRIC_LOSS ? from.loss - to.loss : to.accuracy - from.accuracy;
}

bool judging_enter(const struct judging *judging, struct standing *standing, int64_t step, struct score score)
{
    bool first = standing->best_step == 0;
    standing->tests_without_gain++;
    if (first || gain(judging, standing->mark, score) > judging->min_delta) {
        standing->mark = score;
        standing->tests_without_gain = 0;
    }
    if (!first && gain(judging, standing->best, score) <= 0)
        return false;
    standing->best_step = step;
    standing->best = score;
    return true;
}

bool judging_gives_up(const struct judging *judging, const struct standing *standing)
{
    return judging->patience > 0 && standing->tests_without_gain >= judging->patience;
}
