/* summary.json: how a run went, for scripts. docs/training.md lists the fields. */
#pragma once

#include "train/loop.h"

MUST_USE struct err *summary_save(const char *path, const struct trainer *trainer, const struct device *device,
                                  const struct outcome *outcome);
