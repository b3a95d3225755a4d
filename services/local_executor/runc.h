/* How runc is run on this machine. */
#pragma once

#include "local_executor/bundle.h"
#include "local_executor/slot.h"

/* `first` words of the caller's, and then the command that runs the slot's container. */
const char **runc_command(struct arena *arena, const struct host *host, const struct slot *slot,
                          const char *const *first, size_t n_first);
/* Sets `rootless` and `limits` by trying a container in `work`, within the machine's `millicpus`. */
MUST_USE struct err *runc_choose_isolation(struct host *host, const char *work, int64_t millicpus);
