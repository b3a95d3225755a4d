/* The order in which samples are met, as a pure function of the seed and the batch's number.
 *
 * An epoch is a sequence of blocks of neighbouring samples, in a random order and from a random start. That sequence is
 * cut into windows of whole batches, and each window is shuffled in full. So a window can be read from a disk in a few
 * large pieces, and only one window's order is ever in memory. Data of one window is simply shuffled. */
#pragma once

#include "base/base.h"

struct order {
    int64_t samples, batch_size;
    int64_t window, block; /* in samples */
    bool shuffled;
    uint64_t key;
};

/* Where a window lies in its epoch. */
struct window {
    int64_t epoch, first, count;
};

/* `window` is the least number of samples in one; if it is 0, the size of the data decides, and nothing else. */
struct order order_plan(int64_t samples, int64_t sample_bytes, int64_t batch_size, int64_t window, bool shuffled,
                        uint64_t seed);
/* The number of the window that holds `batch`, and the batch's first place in it. Both count on through the epochs. */
int64_t order_locate(const struct order *order, int64_t batch, int64_t *place);
struct window order_window(const struct order *order, int64_t number);
/* The sample in a window's `slot`. Those of the next *run slots, this one included, follow it in the data. */
int64_t order_sample(const struct order *order, const struct window *window, int64_t slot, int64_t *run);
/* Writes the slots of `window` in the order in which they are met. */
void order_shuffle(const struct order *order, const struct window *window, int32_t *slots);
