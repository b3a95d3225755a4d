/* The two ways of learning what containers need. Each fills in `common`, and `own` of every GPU that has no fault. */
#pragma once

#include "gpus/survey.h"
#include "nvml/nvml.h"

/* cdi.c: from the last Container Device Interface spec for NVIDIA's cards in the NULL-terminated `folders`. It sets
 * `cdi_spec` only if there is one and all of it is right; else it changes nothing. */
MUST_USE struct err *cdi_read(struct survey *survey, const char *const *folders);

/* driver.c: by looking for the driver's files. A card whose node cannot be used gets a fault. */
MUST_USE struct err *driver_look(struct survey *survey, const struct nvml_report *report, const char *device_folder);
/* Has the driver make /dev/nvidia-uvm, which it otherwise does only once a program on the host has used CUDA. */
void driver_wake(const char *device_folder);
