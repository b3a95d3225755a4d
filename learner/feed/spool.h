/* Samples that can only be read in order, or slowly, decoded once into a temporary file from which any can be read. */
#pragma once

#include "samples/samples.h"

/* Receives `count` samples, from `first` on. */
typedef struct err *spool_sink(void *context, int64_t first, int64_t count, void *const *fields);

/* Reads all of `samples` in order, a chunk at a time. */
MUST_USE struct err *spool_pour(const struct samples *samples, spool_sink *sink, void *context);
/* The memory that this takes. */
int64_t spool_pour_bytes(const struct samples *samples);

/* A reader, in place, whose rows are all of `samples`, which it borrows. ERR_INVALID if the temporary folder has no
 * room, or is itself in memory and would take more of it than *spare_memory bytes; what it takes is subtracted. */
MUST_USE struct err *spool_open(const struct samples *samples, int64_t *spare_memory, struct reader **reader);
