/* Before a GPU is trusted with a run, it takes one small step of the model beside the CPU. */
#pragma once

#include "train/phase.h"

/* Reads none of the samples. ERR_INTERNAL names the op at which they differ. A device on the host needs no check. */
MUST_USE struct err *self_check(const struct model *model, const struct samples *samples, struct device *device);
