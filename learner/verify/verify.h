/* Holds a device's kernels against another's, call by call, so that a difference can be blamed on one chain of ops. */
#pragma once

#include "device/device.h"

struct verifier {
    struct device *device;
    struct device *judge; /* which is on_host */
    uint64_t seed;        /* of the floats, which are drawn anew for each call */
    size_t bytes_max;     /* of a call's tensors */
    int skipped;          /* counts the calls that are over that, or for which the device has no room */
};

/* Runs each call that the device makes of `graph`, and then its ops one by one on the judge. `integers` has a place for
 * each value. Those of values that are not floats hold their data, or NULL for zeros, and receive what is computed.
 * ERR_INTERNAL names the first call whose results differ by more than rounding. */
MUST_USE struct err *verify_graph(struct verifier *verifier, const struct graph *graph, void **integers);
