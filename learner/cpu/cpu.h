/* The processor as a device. Equal inputs, instruction set and number of threads give equal bits. */
#pragma once

#include "device/device.h"

enum { CPU_THREADS_MAX = 256 };

/* `simd` names an instruction set, or is NULL for the widest. ERR_INVALID if this processor lacks it. */
MUST_USE struct err *cpu_open(int threads, const char *simd, struct device **device);
