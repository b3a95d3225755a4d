/* Covers a graph with a device's kernels. */
#pragma once

#include "device/device.h"

struct calls {
    struct call *items;
    size_t count;
};

/* Gives the calls that do what `graph` does, with their shapes and the size of their workspaces but no memory.
 * ERR_INVALID if the device cannot run one of the ops. */
MUST_USE struct err *fuse_graph(struct arena *arena, const struct graph *graph, const struct device *device,
                                struct calls *calls);

/* Whether in[index] or out[index] of a stage only passes along the chain, and so needs no memory. */
static inline bool fuse_hides_input(int stage, int index)
{
    return index == 0 && stage > 0;
}

static inline bool fuse_hides_output(const struct call *call, int stage, int index)
{
    return index == 0 && stage < call->n_stages - 1;
}
