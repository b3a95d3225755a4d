/* Winograd's F(4 x 4, 3 x 3) and F(2 x 2, 5 x 5), at the points 0, +-P, +-Q and infinity. These lose fewer digits than
 * the usual 1 and 2. Each transform is M X M' for a constant M, which the compiler unrolls, leaving out its zeros. */
#pragma once

#include "simd/vector.h"

/* clang-format off */
#define P 0.625f
#define Q 1.5f
/* For a point p, where the other pair is +-q: the polynomial that is 0 at all other points, and its value at p. */
#define VANISHING(p, q)     { 0, -(p) * (q) * (q), -(q) * (q), (p), 1, 0 }
#define AT(p, q)            (2 * (p) * (p) * ((p) * (p) - (q) * (q)))
#define SCALED_POWERS(p, q) { 1 / AT(p, q), (p) / AT(p, q), (p) * (p) / AT(p, q), \
                              (p) * (p) * (p) / AT(p, q), (p) * (p) * (p) * (p) / AT(p, q) }
#define POWERS(p)           { 1, (p), (p) * (p), (p) * (p) * (p) }

/* Of each row, a transform reads only as many columns as its square has. */
typedef float to_points[WINOGRAD_POINTS][WINOGRAD_POINTS];

static const to_points of_inputs = {
    { P * P * Q * Q, 0, -(P * P + Q * Q), 0, 1, 0 },
    VANISHING(P, Q), VANISHING(-P, Q), VANISHING(Q, P), VANISHING(-Q, P),
    { 0, P * P * Q * Q, 0, -(P * P + Q * Q), 0, 1 },
};
static const to_points of_window = {
    { 1 / (P * P * Q * Q), 0, 0 },
    SCALED_POWERS(P, Q), SCALED_POWERS(-P, Q), SCALED_POWERS(Q, P), SCALED_POWERS(-Q, P),
    { 0, 0, 1 },
};
static const to_points of_outputs = {
    { 1, 0, 0, 0 },
    POWERS(P), POWERS(-P), POWERS(Q), POWERS(-Q),
    { 0, 0, 0, 1 },
};
static const to_points of_wide_window = {
    { 1 / (P * P * Q * Q), 0, 0, 0, 0 },
    SCALED_POWERS(P, Q), SCALED_POWERS(-P, Q), SCALED_POWERS(Q, P), SCALED_POWERS(-Q, P),
    { 0, 0, 0, 0, 1 },
};
static const to_points of_wide_outputs = {
    { 1, 0 },
    POWERS(P), POWERS(-P), POWERS(Q), POWERS(-Q),
    { 0, 1 },
};
/* clang-format on */

/* Element i of M v, or of M' v if it goes `back` from the points. */
INLINE vec combine(const to_points m, const bool back, const int i, const vec *v, const int count)
{
    vec sum = -(vec){ 0 }; /* to which adding is free, as it is not to +0 */
    UNROLLED
    for (int pass = 0; pass < 2; pass++) { /* the ones first, so that no sum starts with a multiplication */
        UNROLLED
        for (int j = 0; j < count; j++) {
            const float factor = back ? m[j][i] : m[i][j];
            if (factor != 0 && (factor == 1) == (pass == 0))
                sum += factor * v[j];
        }
    }
    return sum;
}

/* Keeps the compiler from working out the addresses of all the cells before a loop that may well run only once. */
INLINE struct patch moved_by(const struct patch *patch, int64_t at)
{
    struct patch moved = *patch;
    __asm__ volatile("" : "+r"(moved.row_stride), "+r"(moved.column_stride), "+r"(moved.rows), "+r"(moved.columns));
    moved.origin += at;
    return moved;
}

INLINE bool has_cell(struct patch patch, int i, int j)
{
    return __builtin_expect(patch.rows & 1u << i, 1) && __builtin_expect(patch.columns & 1u << j, 1);
}

INLINE float *cell_at(struct patch patch, int i, int j)
{
    return patch.data + (patch.origin + i * patch.row_stride) + j * patch.column_stride;
}

INLINE void transform_vector(const struct patch *to, const struct patch *from, const float *bias, int64_t at,
                             int64_t left, const to_points m, const int size, const bool back)
{
    const int in = back ? WINOGRAD_POINTS : size, out = back ? size : WINOGRAD_POINTS;
    const struct patch source = moved_by(from, at);
    vec half[WINOGRAD_POINTS][WINOGRAD_POINTS];
    UNROLLED
    for (int i = 0; i < in; i++) {
        vec row[WINOGRAD_POINTS];
        UNROLLED
        for (int j = 0; j < in; j++)
            row[j] = back                     ? load(cell_at(source, i, j))
                     : has_cell(source, i, j) ? load_up_to(cell_at(source, i, j), left)
                                              : (vec){ 0 };
        UNROLLED
        for (int j = 0; j < out; j++)
            half[j][i] = combine(m, back, j, row, in);
    }
    const struct patch target = moved_by(to, at);
    const vec offset = back && bias ? load_up_to(bias + at, left) : (vec){ 0 };
    UNROLLED
    for (int j = 0; j < out; j++) {
        UNROLLED
        for (int i = 0; i < out; i++)
            if (!back)
                store(cell_at(target, i, j), combine(m, back, i, half[j], in));
            else if (has_cell(target, i, j))
                store_up_to(cell_at(target, i, j), combine(m, back, i, half[j], in) + offset, left);
    }
}

#define DEFINE_TRANSFORM(name, m, size, back) \
    static void name(const struct patch *to, const struct patch *from, const float *bias, int64_t count) \
    { \
        int64_t at = 0; \
        for (; at + LANES <= count; at += LANES) \
            transform_vector(to, from, bias, at, LANES, m, size, back); \
        if (at < count) \
            transform_vector(to, from, bias, at, MIN(count - at, LANES - 1), m, size, back); \
    }

DEFINE_TRANSFORM(points_from_inputs, of_inputs, WINOGRAD_POINTS, false)
DEFINE_TRANSFORM(points_from_window, of_window, WINOGRAD_WINDOW, false)
DEFINE_TRANSFORM(points_to_outputs, of_outputs, WINOGRAD_OUTPUTS, true)
DEFINE_TRANSFORM(points_from_outputs, of_outputs, WINOGRAD_OUTPUTS, false)
DEFINE_TRANSFORM(points_to_window, of_window, WINOGRAD_WINDOW, true)
DEFINE_TRANSFORM(points_from_wide_window, of_wide_window, WINOGRAD_WIDE_WINDOW, false)
DEFINE_TRANSFORM(points_to_wide_outputs, of_wide_outputs, WINOGRAD_WIDE_OUTPUTS, true)

#undef P
#undef Q
