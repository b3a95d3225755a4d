/* One step of an optimizer, which can be applied to a parameter piece by piece as its gradient is made. */
#pragma once

#include "cpu/kernels.h"

struct updater {
    const struct simd *simd;
    float *parameter, *state[2];
    bool is_adam;
    struct adam_step adam;
    struct sgd_step sgd;
};

/* For a call whose last op is an optimizer. */
struct updater updater_of(const struct cpu *cpu, const struct call *call);
/* Updates `count` elements from `first` on. gradient[0] is that of the first. */
void updater_apply(const struct updater *updater, int64_t first, const float *gradient, int64_t count);
