/* Samples of one schema, numbered from 0: the training set, the test set, or what is to be predicted. */
#pragma once

#include "samples/format.h"

struct samples {
    const struct schema *schema;
    size_t n_fields; /* the inputs, and the label if these have one */
    int64_t count;
    struct reader *reader;
    struct split split;
    enum part part;
};

/* Writes field i of `count` samples from `first` on at to[i]. Unless the reader is `in_place`, read in order: going
 * back starts its files again. */
MUST_USE struct err *samples_read(const struct samples *samples, int64_t first, int64_t count, void *const *to);
/* The file that a sample came from, if each has its own, as images do. Else NULL. */
const char *samples_file(const struct samples *samples, int64_t index);
/* Of all fields of one sample. */
int64_t samples_bytes(const struct samples *samples);

/* Room for `count` samples: a pointer for each field. */
void **samples_new_buffers(struct arena *arena, const struct samples *samples, int64_t count);
/* Sets to[i] to where the sample `index` lies in buffers[i]. */
void samples_point(const struct samples *samples, void *const *buffers, int64_t index, void **to);
