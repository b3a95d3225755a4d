/* A list of calls is recorded as a CUDA graph when it first runs. From then on, a run is one launch. */
#pragma once

#include "cuda/card.h"

MUST_USE struct err *replay_run(struct device *device, const struct call *calls, size_t count);
/* For when memory is released, since another list may then come to the address of a recorded one. */
void replays_forget(struct card *card);
