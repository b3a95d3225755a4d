/* TensorBoard's event files. A folder is one run, and each process that takes part in it adds a file of its own. */
#pragma once

#include "base/err.h"

struct events;

/* Starts a new file in `folder`, which is made if need be. Readers forget what the folder's older files say of
 * `first_step` and later, so a run that is started again shows each step once. */
MUST_USE struct err *events_open(const char *folder, int64_t first_step, struct events **events);
void events_free(struct events *events);
DEFINE_AUTO(events)

/* Adds a point to the chart `tag`, such as "train/loss". Readers see it at once. */
MUST_USE struct err *events_add(struct events *events, int64_t step, const char *tag, double value);

/* What follows both the length and the bytes of a record. */
uint32_t events_checksum(const void *bytes, size_t count);
