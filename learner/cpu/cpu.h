/* The processor as a device. Equal inputs, instruction set and number of threads give equal bits. */
#pragma once

#include "device/device.h"

enum { CPU_THREADS_MAX = 256 };

/* `simd` names an instruction set, or is NULL for the widest. ERR_INVALID if this processor lacks it. */
MUST_USE struct err *cpu_open(int threads, const char *simd, struct device **device);

/* Promises that no parameter or state will change or move from the first run until cpu_thaw(). Kernels then pack each
 * weight only once, in that run, which allocates. Compile after this call. Neither does anything to another device. */
void cpu_freeze(struct device *device);
void cpu_thaw(struct device *device);
