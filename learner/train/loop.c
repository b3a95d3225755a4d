#include "train/loop.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"

/* The host waits for the device, and so notices a NaN, once in this many steps. */
enum { STEPS_PER_TALLY = 16 };

/* Lines come often at first and rarely later, so that neither a short run is silent nor a long run's log huge. For the
 * same reason, once epochs are many, one that ends sooner than a line is due is not tested. */
enum { LINE_SECONDS_MIN = 1, LINE_SECONDS_MAX = 30, LINES_PER_DOUBLING = 20, EPOCHS_ALWAYS_TESTED = 20 };

struct loop {
    struct trainer *trainer;
    FILE *log;
    struct outcome *outcome;
    int64_t last_step;    /* 0 for none */
    struct tally pending; /* since the last line */
    double line_time;     /* when that line's steps began */
    double tested_at;     /* in seconds of training */
};

static int64_t last_step(const struct trainer *trainer)
{
    int64_t by_steps = trainer->model->train_steps, by_epochs = trainer->model->epochs * trainer->steps_per_epoch;
    return by_steps > 0 && by_epochs > 0 ? MIN(by_steps, by_epochs) : MAX(by_steps, by_epochs);
}

static double line_interval(const struct loop *loop)
{
    return fmin(fmax(loop->outcome->seconds / LINES_PER_DOUBLING, LINE_SECONDS_MIN), LINE_SECONDS_MAX);
}

static double epochs_done(const struct trainer *trainer)
{
    return (double)trainer->steps / (double)trainer->steps_per_epoch;
}

static struct err *collect(struct loop *loop)
{
    struct tally tally;
    TRY(trainer_take_tally(loop->trainer, &tally));
    loop->pending.samples += tally.samples;
    loop->pending.correct += tally.correct;
    loop->pending.loss += tally.loss;
    return NULL;
}

static struct err *log_progress(struct loop *loop)
{
    TRY(collect(loop));
    double seconds = clock_seconds() - loop->line_time;
    const struct tally *pending = &loop->pending;
    fprintf(loop->log, "step %" PRId64, loop->trainer->steps);
    if (loop->last_step > 0)
        fprintf(loop->log, "/%" PRId64, loop->last_step);
    fprintf(loop->log, "  epoch %.2f  loss %.4f  accuracy %.4f  %.0f samples/s\n", epochs_done(loop->trainer),
            tally_loss(pending), tally_accuracy(pending), (double)pending->samples / seconds);

    loop->outcome->seconds += seconds;
    loop->outcome->samples += pending->samples;
    loop->outcome->train = *pending;
    loop->pending = (struct tally){ 0 };
    loop->line_time = clock_seconds();
    return NULL;
}

static struct err *log_test(struct loop *loop)
{
    struct tally *test = &loop->outcome->test;
    TRY(trainer_test(loop->trainer, test));
    fprintf(loop->log, "test at step %" PRId64 "  epoch %.2f  test loss %.4f  test accuracy %.4f\n",
            loop->trainer->steps, epochs_done(loop->trainer), tally_loss(test), tally_accuracy(test));
    loop->tested_at = loop->outcome->seconds;
    loop->line_time = clock_seconds();
    return NULL;
}

static bool test_is_due(const struct loop *loop, double since_line)
{
    const struct trainer *trainer = loop->trainer;
    if (trainer->steps % trainer->steps_per_epoch != 0)
        return false;
    double since_test = loop->outcome->seconds + since_line - loop->tested_at;
    return epochs_done(trainer) <= EPOCHS_ALWAYS_TESTED || since_test >= line_interval(loop);
}

static struct err *report_between_steps(struct loop *loop)
{
    double since_line = clock_seconds() - loop->line_time;
    if (test_is_due(loop, since_line)) {
        TRY(log_progress(loop));
        return log_test(loop);
    }
    if (loop->trainer->steps == 1 || since_line >= line_interval(loop))
        return log_progress(loop);
    return loop->trainer->steps % STEPS_PER_TALLY == 0 ? collect(loop) : NULL;
}

struct err *loop_run(struct trainer *trainer, const volatile sig_atomic_t *stop, FILE *log, struct outcome *outcome)
{
    *outcome = (struct outcome){ 0 };
    struct loop loop = { trainer, log, outcome, last_step(trainer), .line_time = clock_seconds() };
    TRY(trainer_step(trainer));
    while (trainer->steps != loop.last_step && !*stop) {
        TRY(report_between_steps(&loop));
        TRY(trainer_step(trainer));
    }
    outcome->stopped = trainer->steps != loop.last_step;
    TRY(log_progress(&loop));
    if (outcome->stopped)
        fprintf(log, "stopping after step %" PRId64 ", as asked by a signal\n", trainer->steps);
    return log_test(&loop);
}
