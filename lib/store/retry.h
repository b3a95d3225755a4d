/* Trying again, after pauses that double and are drawn at random so that clients do not return all at once.
 *
 *     struct retry retry = retry_new(config);
 *     do
 *         err = try_once();
 *     while (retry_again(&retry, &err)); */
#pragma once

#include "store/store.h"

struct retry {
    double patience_seconds; /* counted from the first failure, since a first try may rightly take long */
    double deadline;         /* as in store_config */
    const atomic_bool *cancel;
    unsigned failures;
    double last_try;
};

struct retry retry_new(const struct store_config *config);
/* If *err is ERR_UNAVAILABLE and patience remains: pauses, frees *err and says yes. Else *err is the result. */
bool retry_again(struct retry *retry, struct err **err);
/* The pause after this many failures in a row, given `chance` from 0 to 1. */
double retry_pause_seconds(unsigned failures, double chance);
