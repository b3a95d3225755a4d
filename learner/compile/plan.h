/* Packs buffers with known lifetimes into one block. */
#pragma once

#include "base/base.h"

struct slot {
    size_t bytes;               /* 0 for a slot that is not used */
    size_t first_use, last_use; /* both included */
    size_t offset;
};

/* Sets each offset, aligned to TENSOR_ALIGNMENT, so that slots share bytes only if they are never live together.
 * Gives the size of the block. Pure: equal slots get equal offsets. */
size_t plan_offsets(struct slot *slots, size_t count);
/* The same, but only slots of one size share bytes, if that makes the block at most an eighth larger. Threads cut such
 * slots at the same places, so none writes to what is in another's cache. */
size_t plan_offsets_for_threads(struct slot *slots, size_t count);
