/* Memory that a task will soon need. A product asks for it a few lines at a time between its multiplications, and so
 * the waiting hides behind the arithmetic. Asked for all at once, it would stall the processor as a plain read does. */
#pragma once

#include "graph/tensor.h"

enum { FLOATS_PER_LINE = TENSOR_ALIGNMENT / sizeof(float), AHEAD_REGIONS_MAX = 8 };

struct region {
    const float *data;
    int64_t rows, length, stride;
};

/* Starts as zeros. The last region is fetched first. */
struct ahead {
    struct region regions[AHEAD_REGIONS_MAX];
    int count;
    int64_t done;         /* of the last region's first row */
    int64_t lines;        /* in all the regions */
    int64_t pace, credit; /* lines for each 2^16 multiply-adds of vectors, and lines that are due, in the same unit */
};

/* Leaves out a region that has no data, or that is too large to wait in the cache. */
static inline void ahead_add(struct ahead *ahead, struct region region)
{
    int64_t lines = region.rows * divide_up(region.length, FLOATS_PER_LINE);
    if (!region.data || lines <= 0 || lines > 320 * KIB / TENSOR_ALIGNMENT)
        return;
    ahead->regions[ahead->count++] = region;
    ahead->lines += lines;
}

/* Spreads the regions over so many multiply-adds of vectors. */
static inline void ahead_spread(struct ahead *ahead, int64_t work)
{
    ahead->pace = (ahead->lines << 16) / MAX(work, 1) + 1;
}

static inline __attribute__((always_inline)) void ahead_fetch(struct ahead *ahead, int64_t work)
{
    int64_t credit = ahead->credit + work * ahead->pace, due = credit >> 16;
    ahead->credit = credit & 0xffff;
    while (due > 0 && ahead->count > 0) {
        struct region *region = &ahead->regions[ahead->count - 1];
        int64_t at = ahead->done;
        for (; due > 0 && at < region->length; due--, at += FLOATS_PER_LINE)
            __builtin_prefetch(region->data + at, 0, 2);
        ahead->done = at < region->length ? at : 0;
        if (at >= region->length && --region->rows == 0)
            ahead->count--;
        else if (at >= region->length)
            region->data += region->stride;
    }
}
