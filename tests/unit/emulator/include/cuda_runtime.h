/* Stands in for the toolkit's header: CUDA's kernel language, in C++17. */
#pragma once

#include "cuda_runtime_api.h"

#ifdef __cplusplus

#include <math.h>
#include <string.h>

#include "emulator_device.h"
#include "emulator_intrinsics.h"

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
/* Blocks run one at a time, so they can all use the same variable. */
#define __shared__ __attribute__((used, abi_tag(EMULATOR_SHARED_TAG))) static

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Arguments &&...arguments)
{
    static_assert((sizeof(Parameters) + ... + 0) <= 4096, "a kernel's parameters may take up to 4 KB");
    static_assert((__is_trivially_copyable(Parameters) && ...), "a kernel's parameters are copied as bytes");
    return [&](Parameters... copies) {
        const auto call = [=] { kernel(copies...); };
        const auto thread = [](const void *copy) { (*static_cast<decltype(&call)>(copy))(); };
        return emulator_launch(config, { reinterpret_cast<const void *>(kernel), thread }, &call, sizeof call);
    }(static_cast<Arguments &&>(arguments)...);
}

/* As a default argument, this is the place of the call. */
inline emulator_site emulator_here(const char *file = __builtin_FILE(), int line = __builtin_LINE())
{
    return { file, line };
}

#define EMULATOR_SITE emulator_site site = emulator_here()

inline void __syncthreads(EMULATOR_SITE)
{
    emulator_barrier(false, site);
}

inline int __syncthreads_or(int vote, EMULATOR_SITE)
{
    return emulator_barrier(vote, site) > 0;
}

inline void __syncwarp(unsigned mask = ~0u, EMULATOR_SITE)
{
    emulator_ballot(mask, false, site);
}

inline unsigned __ballot_sync(unsigned mask, int vote, EMULATOR_SITE)
{
    return emulator_ballot(mask, vote, site);
}

inline int __any_sync(unsigned mask, int vote, EMULATOR_SITE)
{
    return emulator_ballot(mask, vote, site) != 0;
}

inline int __all_sync(unsigned mask, int vote, EMULATOR_SITE)
{
    return emulator_ballot(mask, !vote, site) == 0;
}

template <typename T> T __shfl_sync(unsigned mask, T value, int lane, int width = warpSize, EMULATOR_SITE)
{
    static_assert(sizeof value == 4 || sizeof value == 8, "only numbers of 4 or 8 bytes are shuffled");
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    bits = emulator_shuffle(mask, bits, (emulator_lane() & -width) | (lane & (width - 1)), site);
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A lane can read from an earlier group of `width` lanes, but gets its own value in place of a later group's. */
template <typename T> T __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize, EMULATOR_SITE)
{
    const int lane = emulator_lane(), from = lane ^ flip;
    return __shfl_sync(mask, value, from <= (lane | (width - 1)) ? from : lane, warpSize, site);
}

template <typename T> T __shfl_down_sync(unsigned mask, T value, unsigned by, int width = warpSize, EMULATOR_SITE)
{
    const unsigned lane = emulator_lane();
    return __shfl_sync(mask, value, lane + by <= (lane | (width - 1)) ? lane + by : lane, warpSize, site);
}

template <typename T> T __shfl_up_sync(unsigned mask, T value, unsigned by, int width = warpSize, EMULATOR_SITE)
{
    const unsigned lane = emulator_lane();
    return __shfl_sync(mask, value, by <= (lane & (width - 1)) ? lane - by : lane, warpSize, site);
}

/* PTX's mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32: c += a b, on the fragments of a whole warp. */
inline void emulated_mma_m16n8k8_tf32(float (&c)[4], const uint32_t (&a)[4], const uint32_t (&b)[2], EMULATOR_SITE)
{
    emulator_mma(c, a, b, site);
}

#endif
