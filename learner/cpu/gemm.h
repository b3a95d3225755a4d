/* The matrix product of a dense layer, on all threads. Each finished piece goes to a tail, which is how the activation
 * and the optimizer are fused into it. */
#pragma once

#include "cpu/tail.h"

struct gemm {
    int64_t rows, columns, depth;
    struct matrix a;   /* rows x depth */
    struct matrix b;   /* depth x columns */
    const float *bias; /* or NULL */
    bool unstored;     /* its tail will have no `out` */
};

/* Looks at no data. */
size_t gemm_workspace(const struct cpu *cpu, const struct gemm *gemm);
void gemm_run(const struct cpu *cpu, const struct gemm *gemm, const struct tail *tail, void *workspace);
