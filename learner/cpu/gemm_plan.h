/* How a matrix product is cut: into a grid with a cell for each task, and each cell into blocks that fit the caches. */
#pragma once

#include "cpu/gemm.h"

struct cut {
    int64_t rows, columns, depth;
};

struct gemm_plan {
    struct cut grid;  /* how many cells; those that share the depth are summed afterwards */
    struct cut block; /* how large */
    bool in_place;    /* a block of B whose rows are whole vectors is not packed */
    bool packs_a;     /* it lies by columns, and is packed a few strips at a time */
    bool copies_a;    /* it lies by rows, and each strip is copied before it is used */
    bool may_skip;    /* the zeros of A, if it turns out to have enough */
    bool prefetches;  /* the operands are too large to be in the cache already */
};

struct gemm_plan gemm_plan(const struct cpu *cpu, const struct gemm *gemm);

/* If both hold, simd.multiply_skipping() is the faster. The first guesses from a sample of A, and changes no result. */
bool gemm_has_zeros_to_skip(const struct gemm *gemm);
bool gemm_is_wide_enough_to_skip(const struct simd *simd, int64_t columns);
