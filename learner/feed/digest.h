/* A checksum of the first samples of a set, as decoded, by which a run knows its data again. */
#pragma once

#include "samples/samples.h"

/* `{ 0 }` has seen none. Each field has a sum of its own, so it does not matter how many samples come at once. */
struct digest {
    int64_t count;
    uint32_t sums[SCHEMA_FIELDS_MAX];
};

/* Takes in the next `count` of `samples`, as far as they are wanted. */
void digest_add(struct digest *digest, const struct samples *samples, int64_t count, void *const *fields);
/* Reads those that it still wants. */
MUST_USE struct err *digest_finish(struct digest *digest, const struct samples *samples, uint32_t *checksum);
