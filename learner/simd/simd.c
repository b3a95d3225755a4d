#include "simd/simd.h"

extern const struct simd simd_portable, simd_avx2, simd_avx512;

const struct simd *simd_available(size_t index)
{
    const struct simd *found[3];
    size_t count = 0;
#if defined __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        found[count++] = &simd_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        found[count++] = &simd_avx2;
#endif
    found[count++] = &simd_portable;
    return index < count ? found[index] : NULL;
}

uint64_t simd_flush_denormals(void)
{
    uint64_t saved = 0;
#if defined __x86_64__
    enum { FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40 };
    saved = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(saved | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO);
#elif defined __aarch64__
    enum { FLUSH_TO_ZERO = 1 << 24 }; /* of operands and of results */
    __asm__ volatile("mrs %0, fpcr" : "=r"(saved));
    simd_restore_denormals(saved | FLUSH_TO_ZERO);
#endif
    return saved;
}

void simd_restore_denormals(uint64_t saved)
{
#if defined __x86_64__
    __builtin_ia32_ldmxcsr(saved);
#elif defined __aarch64__
    __asm__ volatile("msr fpcr, %0" : : "r"(saved) : "memory");
#else
    (void)saved;
#endif
}
