/* Sums over a warp, a block and a grid. Their order is fixed by the launch, so they give the same bits every time. */
#pragma once

#include "cuda/kernels/launch.cuh"

template <class T> __device__ T warp_sum(T value)
{
    for (uint32_t distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

__device__ inline float warp_max(float value)
{
    for (uint32_t distance = WARP / 2; distance > 0; distance /= 2)
        value = fmaxf(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

/* Every thread of a block of THREADS gets the sum. */
template <class T> __device__ static T block_sum(T value)
{
    __shared__ T by_warp[WARPS];
    value = warp_sum(value);
    __syncthreads(); /* an earlier sum may still be being read */
    if (threadIdx.x % WARP == 0)
        by_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    T sum = 0;
    for (uint32_t warp = 0; warp < WARPS; warp++)
        sum += by_warp[warp];
    return sum;
}

/* True in the last of `blocks` blocks to get here, which can then read, with __ldcg, all that the others wrote. The
 * count wraps to 0 for the next kernel. */
__device__ inline bool last_to_arrive(unsigned *arrivals, uint32_t blocks)
{
    __threadfence();
    __syncthreads();
    bool last = __syncthreads_or(threadIdx.x == 0 && atomicInc(arrivals, blocks - 1) == blocks - 1);
    __threadfence();
    return last;
}

/* Blocks in a row that sum something together. */
struct Team {
    uint32_t number, first_block, blocks;
};

/* Sums each of `values` over all threads of a team. True in the one thread that then has the sums. */
template <uint32_t N> __device__ bool team_sum(double (&values)[N], meeting *meeting, Team team)
{
    for (double &value : values)
        value = block_sum(value);
    if (team.blocks == 1)
        return threadIdx.x == 0;
    for (uint32_t i = 0; i < N && threadIdx.x == 0; i++)
        meeting->partials[blockIdx.x * N + i] = values[i];
    if (!last_to_arrive(&meeting->arrivals[team.number], team.blocks))
        return false;
    for (uint32_t i = 0; i < N; i++) {
        double sum = 0;
        for (uint32_t block = threadIdx.x; block < team.blocks; block += THREADS)
            sum += __ldcg(&meeting->partials[(team.first_block + block) * N + i]);
        values[i] = block_sum(sum);
    }
    return threadIdx.x == 0;
}

template <uint32_t N> __device__ bool grid_sum(double (&values)[N], meeting *meeting)
{
    return team_sum(values, meeting, Team{ 0, 0, gridDim.x });
}

/* For a kernel that ends in grid_sum(), and whose blocks therefore loop over the work. */
inline uint32_t summing_blocks(const card *card, int64_t count, int64_t each)
{
    return MIN(blocks_for(count, each), MIN(4u * card->multiprocessors, (uint32_t)MEETINGS_MAX));
}
