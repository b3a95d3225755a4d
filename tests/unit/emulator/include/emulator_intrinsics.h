/* The part of the kernel language that a thread does alone: vector types, arithmetic, loads and atomics. */
#pragma once

#include <math.h>
#include <stdint.h>

#define EMULATOR_VECTORS(name, type) \
    struct alignas(2 * sizeof(type)) name##2 \
    { \
        type x, y; \
    }; \
    struct alignas(4 * sizeof(type)) name##4 \
    { \
        type x, y, z, w; \
    }; \
    inline name##2 make_##name##2(type x, type y) \
    { \
        return { x, y }; \
    } \
    inline name##4 make_##name##4(type x, type y, type z, type w) \
    { \
        return { x, y, z, w }; \
    }

EMULATOR_VECTORS(float, float)
EMULATOR_VECTORS(int, int)
EMULATOR_VECTORS(uint, unsigned)
EMULATOR_VECTORS(ushort, unsigned short)
EMULATOR_VECTORS(uchar, unsigned char)

/* Macros, as the C library declares some of these names for itself. */
#define __expf(x) expf(x)
#define __logf(x) logf(x)
#define rsqrtf(x) (1 / sqrtf(x))
#define __fdividef(x, y) (float(x) / float(y))
#define __ffs(x) __builtin_ffs(x)
#define __popc(x) __builtin_popcount(x)
#define __umulhi(x, y) unsigned(uint64_t(unsigned(x)) * unsigned(y) >> 32)
#define __float_as_uint(x) __builtin_bit_cast(unsigned, float(x))
#define __float_as_int(x) __builtin_bit_cast(int, float(x))
#define __uint_as_float(x) __builtin_bit_cast(float, unsigned(x))
#define __int_as_float(x) __builtin_bit_cast(float, int(x))

/* Like fminf and fmaxf, these pass over a NaN. */
template <typename A, typename B> auto min(A a, B b)
{
    const decltype(a + b) x = a, y = b;
    return y < x || x != x ? y : x;
}

template <typename A, typename B> auto max(A a, B b)
{
    const decltype(a + b) x = a, y = b;
    return y > x || x != x ? y : x;
}

template <typename T> T __ldg(const T *address)
{
    return *address;
}

template <typename T> T __ldcg(const T *address)
{
    return *address;
}

/* Threads never interrupt each other, so every access is atomic and at once visible. */
inline void __threadfence()
{
}

template <typename T, typename V> T atomicExch(T *address, V value)
{
    const T old = *address;
    *address = value;
    return old;
}

template <typename T, typename V> T atomicAdd(T *address, V value)
{
    return atomicExch(address, *address + T(value));
}

template <typename T, typename V> T atomicMax(T *address, V value)
{
    return atomicExch(address, max(*address, T(value)));
}

inline unsigned atomicInc(unsigned *address, unsigned limit)
{
    return atomicExch(address, *address >= limit ? 0 : *address + 1);
}
