/* What a run leaves in its results folder. trained/trained.h reads it. */
#pragma once

#include "loop/loop.h"
#include "trained/trained.h"

/* Each file is replaced atomically. The summary is removed first and written last, so whoever sees one can rely on the
 * rest. The outcome's best model must be a draft of TRAINED_BEST in `folder`. */
MUST_USE struct err *results_save(const char *folder, const struct trainer *trainer, const struct outcome *outcome);
