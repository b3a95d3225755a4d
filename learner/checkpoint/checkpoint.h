/* One checkpoint: a safetensors file with a program's lasting values, the best model so far as the bytes of its own
 * file, and the caller's notes as JSON. In every version its last four bytes are the CRC-32 of the others. */
#pragma once

#include "formats/weights.h"

/* What is saved, or where it is restored to. */
struct checkpoint_parts {
    struct weights state;
    struct draft *best; /* may be empty */
};

/* Atomic. ERR_INVALID, and no file, if a value is NaN or infinite. */
MUST_USE struct err *checkpoint_write(const char *path, const struct checkpoint_parts *parts, const json_t *notes);

struct checkpoint {
    struct safetensors *file;
    json_t *notes;
};

/* Checks every byte. ERR_INVALID if it is damaged, and ERR_CONFLICT if it is whole but of another version. */
MUST_USE struct err *checkpoint_open(const char *path, struct checkpoint **checkpoint);
void checkpoint_free(struct checkpoint *checkpoint);
DEFINE_AUTO(checkpoint)

MUST_USE struct err *checkpoint_restore(const struct checkpoint *checkpoint, const struct checkpoint_parts *parts);
