/* How many steps a trial has trained, going by those that it reported. Pure. */
#pragma once

#include "base/base.h"

/* The first and the last step of which one attempt has reported any metric. Neither is negative. */
struct stretch {
    int64_t first, last;
};

/* Steps that were trained again count again. An attempt is taken to have started from nothing, unless it reported
 * several steps, and began them later than the first attempt did. */
int64_t steps_trained(const struct stretch *attempts, size_t count);
