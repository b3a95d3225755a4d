/* How a matrix product is cut: into a grid with a cell for each task, and each cell into blocks that fit the caches. */
#pragma once

#include "cpu/gemm.h"

struct cut {
    int64_t rows, columns, depth;
};

struct gemm_plan {
    struct cut grid;     /* how many cells; those that share the depth are summed afterwards */
    struct cut block;    /* how large */
    int64_t packed_rows; /* of A at a time, or 0 if A is read where it lies */
};

struct gemm_plan gemm_plan(const struct cpu *cpu, const struct gemm *gemm);
