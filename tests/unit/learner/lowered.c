#include "lowered.h"

#if defined __x86_64__
#include "simd/sixteen.h"

#include "simd/plain.h"
#include "simd/table.h"

const struct simd *lowered_simd(void)
{
    static const struct simd lowered = SIMD_TABLE("sixteen lanes on avx2");
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &lowered : NULL;
}
#else
const struct simd *lowered_simd(void)
{
    return NULL;
}
#endif
