/* In a cluster a pod's name resolves only some time after it has started, and until then may stand for the pod of an
 * earlier attempt. Few scripts try twice, so a command is kept waiting until its peers can be reached. */
#pragma once

#include "runner/attempt.h"

/* Once all of them are up. Returns at once on one machine, and for a job's only learner.
 * ERR_CANCELLED  the attempt was stopped first. */
MUST_USE struct err *peers_await(struct attempt *attempt);
