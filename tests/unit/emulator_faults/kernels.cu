#include "kernels.h"

#include <cuda_runtime.h>
#include <stdint.h>

template <typename Kernel, typename... Arguments>
static cudaError_t launch(cudaStream_t stream, dim3 grid, dim3 block, Kernel kernel, Arguments... arguments)
{
    const cudaLaunchConfig_t config = { grid, block, 0, stream, nullptr, 0 };
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

template <typename T> static __global__ void __launch_bounds__(BLOCK) reverse(T *values, mistake planted)
{
    __shared__ __align__(16) T tile[BLOCK];
    T *mine = values + blockIdx.x * BLOCK + threadIdx.x;
    T *volatile unbounded = tile;
    if (planted == SHARED_POINTER_OVERRUN)
        unbounded[threadIdx.x + 1] = *mine;
    else if (planted != SHARED_UNWRITTEN || blockIdx.x == 0)
        tile[threadIdx.x + (planted == SHARED_OVERRUN) * 2] = *mine;

    if (planted == DIVERGENT_WARP && threadIdx.x % 2)
        __syncwarp();
    if (planted == SPLIT_BARRIER && threadIdx.x < 32)
        __syncthreads();
    else if (planted != MISSING_BARRIER && (planted != DIVERGENT_BARRIER || threadIdx.x < 32))
        __syncthreads();
    *mine = tile[BLOCK - 1 - threadIdx.x];
}

cudaError_t launch_reverse(cudaStream_t stream, float *values, int blocks, mistake planted)
{
    return launch(stream, blocks, BLOCK, reverse<float>, values, planted);
}

struct adding {
    float *to;
    const float *from;
    float amount;

    __device__ __forceinline__ void operator()(unsigned i) const
    {
        to[i] = __ldg(from + i) + amount;
    }
};

template <typename Functor> __global__ void each(const __grid_constant__ Functor functor)
{
    functor(blockIdx.x * blockDim.x + threadIdx.x);
}

cudaError_t launch_add(cudaStream_t stream, float *to, const float *from, float amount, int blocks, int threads)
{
    return launch(stream, blocks, threads, each<adding>, adding{ to, from, amount });
}

static __global__ void copy4(float *__restrict__ to, const float *__restrict__ from)
{
    const float4 value = *reinterpret_cast<const float4 *>(from);
    *reinterpret_cast<float4 *>(to) = make_float4(value.x, value.y, value.z, value.w);
}

cudaError_t launch_copy4(cudaStream_t stream, float *to, const float *from)
{
    return launch(stream, 1, 1, copy4, to, from);
}

static __global__ void collect(collectives *results, unsigned *tickets)
{
    const float value = threadIdx.x;
    collectives &result = results[threadIdx.x];
    result.third = __shfl_sync(~0u, value, 3);
    result.flipped = __shfl_xor_sync(~0u, value, 5);
    result.down = __shfl_down_sync(~0u, value, 2);
    result.up_in_eights = __shfl_up_sync(~0u, value, 1, 8);
    result.wide_sum = value + 0x1p40;
#pragma unroll
    for (int flip = 16; flip; flip /= 2)
        result.wide_sum += __shfl_xor_sync(~0u, result.wide_sum, flip);
    result.odd_lanes = __ballot_sync(~0u, threadIdx.x % 2);
    result.any_first = __any_sync(~0u, threadIdx.x == 0);
    result.block_any_first = __syncthreads_or(threadIdx.x == 0) && !__syncthreads_or(0);
    result.ticket = atomicInc(tickets, BLOCK - 1);
}

cudaError_t launch_collectives(cudaStream_t stream, collectives *results, unsigned *tickets)
{
    return launch(stream, 1, BLOCK, collect, results, tickets);
}

static __global__ void visit(float *counts)
{
    const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    __syncthreads();
    atomicAdd(&counts[((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x], 1);
}

cudaError_t launch_visit(cudaStream_t stream, float *counts, dim3 grid, dim3 block)
{
    return launch(stream, grid, block, visit, counts);
}

static __global__ void mma(float (*c)[8], const uint32_t (*a)[8], const uint32_t (*b)[8])
{
    const unsigned g = threadIdx.x / 4, t = threadIdx.x % 4;
    float sums[4] = { c[g][2 * t], c[g][2 * t + 1], c[g + 8][2 * t], c[g + 8][2 * t + 1] };
    emulated_mma_m16n8k8_tf32(sums, { a[g][t], a[g + 8][t], a[g][t + 4], a[g + 8][t + 4] }, { b[t][g], b[t + 4][g] });
    *reinterpret_cast<float2 *>(&c[g][2 * t]) = make_float2(sums[0], sums[1]);
    *reinterpret_cast<float2 *>(&c[g + 8][2 * t]) = make_float2(sums[2], sums[3]);
}

cudaError_t launch_mma(cudaStream_t stream, float *c, const float *a, const float *b)
{
    return launch(stream, 1, 32, mma, (float(*)[8])c, (const uint32_t(*)[8])a, (const uint32_t(*)[8])b);
}
