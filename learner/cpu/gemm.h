/* The matrix product. It stores nothing itself: each finished piece of a row goes to the caller while it is still in
 * the nearest cache, which is how bias, activation and the optimizer are fused into it. */
#pragma once

#include "cpu/kernels.h"

struct gemm {
    int64_t rows, columns, depth;
    struct matrix a; /* rows x depth */
    struct matrix b; /* depth x columns */
    /* Is given every element of the product exactly once, from any thread. */
    void (*finish)(const void *context, int64_t row, int64_t column, const float *sums, int64_t count);
    const void *context;
    /* Arrays of rows x columns that `finish` will touch at the same places, and so are worth prefetching. */
    const float *touched[3];
};

/* Looks only at the sizes. */
size_t gemm_workspace(const struct cpu *cpu, const struct gemm *gemm);
void gemm_run(const struct cpu *cpu, const struct gemm *gemm, void *workspace);
