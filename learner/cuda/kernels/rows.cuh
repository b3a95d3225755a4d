/* Work on the rows of a matrix, a warp to each. */
#pragma once

#include "cuda/kernels/reduce.cuh"

constexpr uint32_t ROWS_PER_BLOCK = 4;

template <class Work> __global__ void rows_kernel(uint32_t rows, const __grid_constant__ Work work)
{
    uint32_t row = blockIdx.x * ROWS_PER_BLOCK + threadIdx.x / WARP;
    if (row < rows)
        work(row, threadIdx.x % WARP);
}

/* Calls work(row, lane) in all lanes of a warp together. */
template <class Work> void each_row(card *card, uint32_t rows, const Work &work)
{
    launch(card, rows_kernel<Work>, blocks_for(rows, ROWS_PER_BLOCK), ROWS_PER_BLOCK * WARP, rows, work);
}

/* The softmax of a row is exp(score - top) / sum. */
struct Softmax {
    float top, sum;

    __device__ Softmax(const float *scores, uint32_t count, uint32_t lane) : top(-INFINITY), sum(0)
    {
        for (uint32_t i = lane; i < count; i += WARP)
            top = fmaxf(top, scores[i]);
        top = warp_max(top);
        for (uint32_t i = lane; i < count; i += WARP)
            sum += expf(scores[i] - top);
        sum = warp_sum(sum);
    }

    __device__ float of(float score) const
    {
        return expf(score - top) / sum;
    }
};
