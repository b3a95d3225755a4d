/* Holds a device's kernels against another's, call by call, so that a difference can be blamed on one chain of ops. */
#pragma once

#include "device/device.h"

/* Runs each call that `device` makes of `graph`, and then its ops one by one on `judge`, which must be on_host.
 * `integers` has a place for each value, and the data of those lasting ones that are not floats; the other places must
 * be NULL, and are left with whatever was computed. Floats are drawn anew for each call, from `seed`.
 * ERR_INTERNAL names the first call whose results differ by more than the device's tolerance. */
MUST_USE struct err *verify_graph(const struct graph *graph, void **integers, uint64_t seed, struct device *device,
                                  struct device *judge);
