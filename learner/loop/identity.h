/* What a run is, in words, so that a checkpoint can be told from another run's and the difference named. */
#pragma once

#include "train/trainer.h"

/* Of the training data, and of the test data, so many bytes of samples are checksummed. */
#define IDENTITY_DATA_BYTES (64 * MIB)

/* Each is an object of strings. Only with the same `fixed` can a run go on, whatever its `tunable`. */
MUST_USE struct err *identity_fixed(const struct trainer *trainer, json_t **fixed);
json_t *identity_tunable(const struct model *model);

/* "seed was 0 and is now 1; ...", or NULL if they are alike. */
const char *identity_difference(struct arena *arena, const json_t *before, const json_t *now);
