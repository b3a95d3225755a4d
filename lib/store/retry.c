#include "store/retry.h"

#include <math.h>
#include <sodium.h>

#include "base/clock.h"

static const double FIRST_PAUSE_SECONDS = 0.1, LONGEST_PAUSE_SECONDS = 5;
static const double CANCEL_CHECK_SECONDS = 0.1;

struct retry retry_new(const struct store_config *config)
{
    return (struct retry){ .patience_seconds = config->patience_seconds,
                           .deadline = config->deadline,
                           .cancel = config->cancel };
}

double retry_pause_seconds(unsigned failures, double chance)
{
    double ceiling = fmin(FIRST_PAUSE_SECONDS * exp2(failures - 1.0), LONGEST_PAUSE_SECONDS);
    return ceiling * (1 + chance) / 2;
}

/* False if it was cancelled. */
static bool pause_until(const struct retry *retry, double moment)
{
    while (!retry->cancel || !atomic_load(retry->cancel)) {
        double left = moment - clock_seconds();
        if (left <= 0)
            return true;
        clock_sleep(fmin(left, CANCEL_CHECK_SECONDS));
    }
    return false;
}

bool retry_again(struct retry *retry, struct err **err)
{
    if (!err_is(*err, ERR_UNAVAILABLE))
        return false;
    double now = clock_seconds();
    if (retry->failures++ == 0)
        retry->last_try = now + retry->patience_seconds;
    double pause = retry_pause_seconds(retry->failures, randombytes_random() / (double)UINT32_MAX);
    /* A try that began at the deadline could only say so, and hide the cause. */
    if (now >= retry->last_try || (retry->deadline && now + pause >= retry->deadline)) {
        if (retry->failures > 1)
            *err = err_wrap(*err, "gave up after %u tries", retry->failures);
        return false;
    }
    bool waited = pause_until(retry, fmin(now + pause, retry->last_try));
    err_free(*err);
    *err = waited ? NULL : err_new(ERR_CANCELLED, "cancelled");
    return waited;
}
