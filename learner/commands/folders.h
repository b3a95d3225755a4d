/* The folders that a run writes to. */
#pragma once

#include "train/trainer.h"

/* Makes the folder, which is ours until *fd is closed if its file system has locks. `held` is one that is ours already,
 * or -1. `contents` and `flag` are for the errors. */
MUST_USE struct err *folders_claim(const char *folder, const char *contents, const char *flag, int held, int *fd);

/* Turns *folder, which may serve many runs, into the one within it that is this run's. If the run has no checkpoint
 * there and others have, the log says where. `init_from` is the flag, and may be NULL. */
MUST_USE struct err *folders_choose_shelf(struct arena *arena, const struct trainer *trainer, const char *init_from,
                                          const char **folder);
