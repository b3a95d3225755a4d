/* Which rows of a file are held out for testing. The rows are cut into stretches, and one is drawn from each, so a
 * sorted file gives a fair test set, a row's part does not depend on how many follow, and no list is kept. */
#pragma once

#include "base/base.h"

enum part { PART_TRAIN, PART_TEST, PART_COUNT };
enum { SPLIT_WHOLE = 1000 * 1000 };

struct split {
    int64_t share; /* of SPLIT_WHOLE, and at most half of it; 0 holds out nothing */
    uint64_t key;
    bool tail; /* holds out the last rows instead */
};

/* Not for a split by the tail. */
bool split_holds_out(const struct split *split, int64_t row);
/* How many of `rows` rows are in `part`. */
int64_t split_count(const struct split *split, int64_t rows, enum part part);
/* The row that is the `index`th of its part. It grows with `index`. */
int64_t split_row(const struct split *split, int64_t rows, enum part part, int64_t index);
