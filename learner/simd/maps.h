/* The functions of one or two floats, and their loops. */
#pragma once

#include <math.h>

#include "simd/vector.h"

/* exp(x) = 2^n exp(r), where n is the whole number nearest x / ln 2, and r is small enough for a Taylor series.
 * For x <= 0 it is within 2 ulp; results below 2^-125 become 0. */
INLINE vec exponential(vec x)
{
    const float rounder = 0x1.8p23f; /* adding it leaves a whole number in the low bits */
    const float log2_e = 1.44269504f, ln2_high = 0.693359375f, ln2_low = -2.12194440e-4f;
    vec shifted = x * log2_e + rounder, n = shifted - rounder;
    vec r = x - n * ln2_high - n * ln2_low;
    vec tail = 1.f / 24 + r * (1.f / 120 + r * (1.f / 720 + r * (1.f / 5040)));
    vec series = 1 + r * (1 + r * (1.f / 2 + r * (1.f / 6 + r * tail)));
    vec power = (vec)(((uvec)shifted + 127) << 23);
    return keep(~(n < -125), series * power);
}

/* exp(-x^2 / 2) = 2^n 2^r, within 3e-7; the polynomial is the best of its degree for |r| <= 1/2. It takes fewer steps
 * than exponential(), and they wait less for each other. */
INLINE vec bell_curve(vec x)
{
    const float rounder = 0x1.8p23f, factor = -1.44269504f / 2;
    vec square = x * x, shifted = square * factor + rounder, n = shifted - rounder;
    vec r = square * factor - n, r2 = r * r;
    vec series =
        1 + r * 0.693146978f + r2 * (0.240222421f + r * 0.0555073374f + r2 * (0.00967151265f + r * 0.00132647271f));
    return keep(~(n < -125), (vec)((uvec)series + ((uvec)shifted << 23)));
}

INLINE vec magnitude(vec x)
{
    return (vec)((ivec)x & INT32_MAX);
}

/* P(N < x), from `bell` = exp(-x^2 / 2), within 2e-7: formula 26.2.17 of Abramowitz and Stegun. */
INLINE vec normal_below(vec x, vec bell)
{
    const float peak = 0.39894228f;
    vec t = 1 / (1 + 0.2316419f * magnitude(x));
    vec rest = peak * 1.781477937f + t * (peak * -1.821255978f + t * (peak * 1.330274429f));
    vec tail = bell * t * (peak * 0.319381530f + t * (peak * -0.356563782f + t * rest));
    return pick(x < 0, tail, 1 - tail);
}

INLINE vec gelu_gradient(vec dy, vec x)
{
    vec bell = bell_curve(x);
    return dy * (normal_below(x, bell) + 0.39894228f * x * bell);
}

INLINE vec sigmoid(vec x)
{
    vec small = exponential(-magnitude(x)), large = 1 / (1 + small);
    return pick(x < 0, small * large, large);
}

/* Near zero the quotient would lose its digits, so a series takes over. */
INLINE vec hyperbolic_tangent(vec x)
{
    vec small = exponential(-2 * magnitude(x)), quotient = (1 - small) / (1 + small), s = x * x;
    vec series = x + x * s * (-1.f / 3 + s * (2.f / 15 + s * (-17.f / 315 + s * (62.f / 2835))));
    return pick(s < 1.f / 16, series, pick(x < 0, -quotient, quotient));
}

/* `result` is an expression of the vectors `a` and, if there are two operands, `b`. */
#define DEFINE_MAP(name, operands, result) \
    static void map_##name(float *to, const float *first, const float *second, int64_t count) \
    { \
        for (int64_t i = 0; i < count; i += LANES) { \
            vec a = load_up_to(first + i, count - i); \
            __attribute__((unused)) vec b = (operands) > 1 ? load_up_to(second + i, count - i) : a; \
            store_up_to(to + i, (result), count - i); \
        } \
    }

DEFINE_MAP(add, 2, a + b)
DEFINE_MAP(relu, 1, rectify(a))
DEFINE_MAP(relu_gradient, 2, keep(b > 0, a))
DEFINE_MAP(gelu, 1, (a * normal_below(a, bell_curve(a))))
DEFINE_MAP(gelu_gradient, 2, gelu_gradient(a, b))
DEFINE_MAP(sigmoid, 1, sigmoid(a))
DEFINE_MAP(sigmoid_gradient, 2, (a * b * (1 - b)))
DEFINE_MAP(tanh, 1, hyperbolic_tangent(a))
DEFINE_MAP(tanh_gradient, 2, (a * (1 - b * b)))
