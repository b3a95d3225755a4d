/* Kernels for testing the emulator, most with a mistake that can be planted. Each function launches one. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { BLOCK = 128 };

enum mistake {
    SOUND,
    MISSING_BARRIER,
    DIVERGENT_BARRIER,
    SPLIT_BARRIER,
    DIVERGENT_WARP,
    SHARED_OVERRUN,
    SHARED_POINTER_OVERRUN,
    SHARED_UNWRITTEN,
};

/* Reverses each run of BLOCK values, through shared memory. */
cudaError_t launch_reverse(cudaStream_t stream, float *values, int blocks, enum mistake mistake);
/* to[i] = from[i] + amount, with a thread for each `i` and no check of the bounds. */
cudaError_t launch_add(cudaStream_t stream, float *to, const float *from, float amount, int blocks, int threads);
/* Copies one float4. */
cudaError_t launch_copy4(cudaStream_t stream, float *to, const float *from);

/* What each thread of one block got from each collective, where its value was its index. */
struct collectives {
    float third, flipped, down, up_in_eights;
    double wide_sum;
    unsigned odd_lanes, ticket;
    int any_first, block_any_first;
};
cudaError_t launch_collectives(cudaStream_t stream, struct collectives *results, unsigned *tickets);

/* Each thread of a 3-dimensional grid adds 1 to the count at its own index. */
cudaError_t launch_visit(cudaStream_t stream, float *counts, dim3 grid, dim3 block);
/* c (16 by 8) += a (16 by 8) b (8 by 8), all row-major, on a tensor core. */
cudaError_t launch_mma(cudaStream_t stream, float *c, const float *a, const float *b);

#ifdef __cplusplus
}
#endif
