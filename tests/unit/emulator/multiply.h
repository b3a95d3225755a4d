/* The arithmetic of cuBLAS's products. */
#pragma once

#include <stdbool.h>

#include "cublas_v2.h"

/* A batch of column-major matrices. */
struct emu_matrix {
    const void *data;
    cudaDataType type;
    cublasOperation_t op;
    int leading;
    long long stride;
};

/* c = alpha op(a) op(b) + beta c, where op(a) is m by k and op(b) is k by n. */
struct emu_product {
    struct emu_matrix a, b, c;
    int m, n, k, batches;
    float alpha, beta;
    bool tf32;
};

/* Runs a struct emu_product, whose matrices are known to lie in device memory. */
void emu_multiply(const void *data);
