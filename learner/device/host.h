/* The parts of `struct device_ops` that all devices in the host's memory share, and the simplest such device. */
#pragma once

#include "device/device.h"

MUST_USE struct err *host_alloc(struct device *device, size_t bytes, void **memory);
void host_release(struct device *device, void *memory, size_t bytes);
MUST_USE struct err *host_copy(struct device *device, void *to, const void *from, size_t bytes);
MUST_USE struct err *host_run(struct device *device, const struct call *calls, size_t count);

/* A device with no kernels, on which every op runs alone as its reference loop. */
struct device *host_reference_device(void);
