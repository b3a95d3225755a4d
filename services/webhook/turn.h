/* One turn at a claimed webhook: its messages go out, one at a time, until it has caught up or one has failed. */
#pragma once

#include "db/hooks.h"
#include "webhook/courier.h"

enum { TURN_REPLY_SECONDS = 10, TURN_PAUSE_SECONDS_MAX = 3600, TURN_FAILURES_MAX = 36 }; /* which take a day */

/* After an error, another turn starts within HOOK_CLAIM_SECONDS, from what could be saved. */
MUST_USE struct err *turn_take(const struct courier_config *config, struct hook_claim *claim,
                               const atomic_bool *cancel);
