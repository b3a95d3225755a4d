/* The loops that work element by element. simd.h has their contracts. */
#pragma once

#include "ops/dropout.h"
#include "simd/vector.h"

/* A few rows at a time, so that memory is read nearly in order. */
static void row_add_rows(float *to, const float *from, int64_t stride, int64_t rows, int64_t count)
{
    enum { ROWS_AT_ONCE = 8 };
    for (; rows >= ROWS_AT_ONCE; rows -= ROWS_AT_ONCE, from += ROWS_AT_ONCE * stride)
        for (int64_t i = 0; i < count; i += LANES) {
            vec sum = load_up_to(from + i, count - i);
            UNROLLED
            for (int row = 1; row < ROWS_AT_ONCE; row++)
                sum += load_up_to(from + row * stride + i, count - i);
            accumulate(to + i, sum, count - i);
        }
    for (; rows > 0; rows--, from += stride)
        for (int64_t i = 0; i < count; i += LANES)
            accumulate(to + i, load_up_to(from + i, count - i), count - i);
}

static void row_scale(float *to, const float *from, float scale, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES)
        store_up_to(to + i, load_up_to(from + i, count - i) * scale, count - i);
}

static void row_scale_bytes(float *to, const uint8_t *from, float scale, int64_t count)
{
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(to + i, load_bytes(from + i) * scale);
    for (; i < count; i++)
        to[i] = from[i] * scale;
}

static double row_sum_squares(const float *from, int64_t count)
{
    enum { PIECE = 32 * LANES }; /* so that no float sums many terms */
    double total = 0;
    for (int64_t first = 0; first < count; first += PIECE) {
        vec sum = { 0 };
        for (int64_t i = first; i < MIN(first + PIECE, count); i += LANES) {
            vec v = load_up_to(from + i, count - i);
            sum += v * v;
        }
        total += sum_of_lanes(sum);
    }
    return total;
}

static void row_dropout(float *to, const float *from, uint32_t first, uint64_t step_key, uint32_t threshold,
                        float scale, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES) {
        uvec bits = (uvec)lane_numbers() + (first + (uint32_t)i);
        DROPOUT_HASH(bits, step_key);
        store_up_to(to + i, keep(bits >= threshold, load_up_to(from + i, count - i) * scale), count - i);
    }
}

static void row_sgd(float *parameter, float *velocity, const float *gradient, const struct sgd_step *step,
                    int64_t count)
{
    const struct sgd_step s = *step;
    for (int64_t i = 0; i < count; i += LANES) {
        int64_t left = count - i;
        vec p = load_up_to(parameter + i, left);
        vec change = s.terms.scale * load_up_to(gradient + i, left) + s.terms.l2 * p;
        if (velocity) {
            change += s.momentum * load_up_to(velocity + i, left);
            store_up_to(velocity + i, change, left);
        }
        store_up_to(parameter + i, p - s.rate * change, left);
    }
}

static void row_adam(float *parameter, float *mean, float *variance, const float *gradient,
                     const struct adam_step *step, int64_t count)
{
    const struct adam_step s = *step;
    for (int64_t i = 0; i < count; i += LANES) {
        int64_t left = count - i;
        vec p = load_up_to(parameter + i, left);
        vec g = s.terms.scale * load_up_to(gradient + i, left) + s.terms.l2 * p;
        vec m = s.beta1 * load_up_to(mean + i, left) + s.gain1 * g;
        vec v = s.beta2 * load_up_to(variance + i, left) + s.gain2 * g * g;
        p = s.keep * p - s.rate * m / (square_root(v) + s.epsilon);
        store_up_to(mean + i, m, left);
        store_up_to(variance + i, v, left);
        store_up_to(parameter + i, p, left);
    }
}

static void row_pool(float *y, int32_t *winners, const float *image, const struct pool_window *window, int64_t count)
{
    const struct pool_window w = *window;
    for (int64_t i = 0; i < count; i++, image += w.size * w.channels)
        for (int64_t c = 0; c < w.channels; c += LANES) {
            int64_t left = w.channels - c;
            vec best = load_up_to(image + c, left);
            ivec winner = { 0 }, cell = { 0 };
            for (int64_t row = 0; row < w.size; row++)
                for (int64_t column = 0; column < w.size; column++, cell += 1) {
                    vec v = load_up_to(image + row * w.row_stride + column * w.channels + c, left);
                    winner = choose(v > best, cell, winner);
                    best = pick(v > best, v, best);
                }
            if (w.bias)
                best += load_up_to(w.bias + c, left);
            store_up_to(y + i * w.channels + c, best, left);
            store_up_to(winners + i * w.channels + c, (vec)winner, left);
        }
}

static void row_unpool(float *image, const float *dy, const float *gate, const int32_t *winners,
                       const struct pool_window *window, int64_t count)
{
    const struct pool_window w = *window;
    for (int64_t i = 0; i < count; i++, image += w.size * w.channels)
        for (int64_t c = 0; c < w.channels; c += LANES) {
            int64_t at = i * w.channels + c, left = w.channels - c;
            vec v = load_gated(dy, gate, at, left);
            ivec winner = (ivec)load_up_to(winners + at, left), cell = { 0 };
            for (int64_t row = 0; row < w.size; row++)
                for (int64_t column = 0; column < w.size; column++, cell += 1)
                    store_up_to(image + row * w.row_stride + column * w.channels + c, keep(winner == cell, v), left);
        }
}
