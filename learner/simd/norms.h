/* Softmax, and the loops of layer and batch norm. simd.h has their contracts. */
#pragma once

#include "simd/maps.h"
#include "simd/rows.h"

INLINE float row_highest(const float *from, int64_t count)
{
    vec tops = from[0] - (vec){ 0 };
    for (int64_t i = 0; i < count; i += LANES)
        tops = pick(lanes_within(count - i), larger(load_up_to(from + i, count - i), tops), tops);
    return highest_of_lanes(tops);
}

/* Gives their sum. */
INLINE float row_powers(float *to, int64_t width, const float *from, float highest, float scale, int64_t count)
{
    vec sums = { 0 };
    int64_t i = 0;
    for (; i < count; i += LANES) {
        vec power = keep(lanes_within(count - i), exponential((load_up_to(from + i, count - i) - highest) * scale));
        store_up_to(to + i, power, width - i);
        sums += power;
    }
    for (; i < width; i += LANES)
        store_up_to(to + i, (vec){ 0 }, width - i);
    return sum_of_lanes(sums);
}

static void softmax(struct softmax *s)
{
    for (int i = 0; i < s->rows; i++)
        s->highest[i] = row_highest(s->from + i * s->from_stride, s->count + i * s->growth);
    for (int i = 0; i < s->rows; i++)
        s->sums[i] = row_powers(s->to + i * s->width, s->width, s->from + i * s->from_stride, s->highest[i], s->scale,
                                s->count + i * s->growth);
    for (int i = 0; i < s->rows; i++)
        row_scale(s->to + i * s->width, s->to + i * s->width, 1 / s->sums[i],
                  MIN(round_up(s->count + i * s->growth, LANES), s->width));
}

static void softmax_gradient(float *gradient, const float *weights, float scale, int64_t count)
{
    vec sums = { 0 };
    for (int64_t i = 0; i < count; i += LANES)
        sums += load_up_to(gradient + i, count - i) * load_up_to(weights + i, count - i);
    const float mean = sum_of_lanes(sums);
    for (int64_t i = 0; i < count; i += LANES) {
        vec change = load_up_to(gradient + i, count - i) - mean;
        store_up_to(gradient + i, change * (load_up_to(weights + i, count - i) * scale), count - i);
    }
}

INLINE vec normalised(const struct norm_row *row, float mean, float scale, int64_t i)
{
    return (load_up_to(row->x + i, row->width - i) - mean) * scale;
}

static void layer_norm(float *y, const struct norm_row *row, const float *bias, float epsilon)
{
    const struct norm_row r = *row;
    vec sums = { 0 }, squares = { 0 };
    for (int64_t i = 0; i < r.width; i += LANES)
        sums += load_up_to(r.x + i, r.width - i);
    const float mean = r.statistics[0] = sum_of_lanes(sums) / (float)r.width;
    for (int64_t i = 0; i < r.width; i += LANES) {
        vec deviation = keep(lanes_within(r.width - i), normalised(&r, mean, 1, i));
        squares += deviation * deviation;
    }
    const float scale = r.statistics[1] = 1 / sqrtf(sum_of_lanes(squares) / (float)r.width + epsilon);
    for (int64_t i = 0, left = r.width; left > 0; i += LANES, left -= LANES)
        store_up_to(y + i, normalised(&r, mean, scale, i) * load_up_to(r.weight + i, left) + load_up_to(bias + i, left),
                    left);
}

static void layer_norm_input_gradient(float *dx, const float *dy, const struct norm_row *row)
{
    const struct norm_row r = *row;
    const float mean = r.statistics[0], scale = r.statistics[1];
    vec sums = { 0 }, moments = { 0 };
    for (int64_t i = 0, left = r.width; left > 0; i += LANES, left -= LANES) {
        vec weighted = load_up_to(dy + i, left) * load_up_to(r.weight + i, left);
        sums += weighted;
        moments += weighted * normalised(&r, mean, scale, i);
    }
    const float offset = sum_of_lanes(sums) / (float)r.width, slope = sum_of_lanes(moments) / (float)r.width;
    for (int64_t i = 0, left = r.width; left > 0; i += LANES, left -= LANES) {
        vec weighted = load_up_to(dy + i, left) * load_up_to(r.weight + i, left);
        store_up_to(dx + i, scale * (weighted - offset - slope * normalised(&r, mean, scale, i)), left);
    }
}

static void layer_norm_weight_gradient(float *dweight, float *dbias, const float *dy, const struct norm_row *row)
{
    const struct norm_row r = *row;
    const float mean = r.statistics[0], scale = r.statistics[1];
    for (int64_t i = 0, left = r.width; left > 0; i += LANES, left -= LANES) {
        vec gradient = load_up_to(dy + i, left);
        accumulate(dweight + i, gradient * normalised(&r, mean, scale, i), left);
        accumulate(dbias + i, gradient, left);
    }
}

static void moments(float *mean, float *squares, const float *x, int64_t number, int64_t count)
{
    const float share = 1 / (float)number;
    for (int64_t i = 0, left = count; left > 0; i += LANES, left -= LANES) {
        vec v = load_up_to(x + i, left), before = load_up_to(mean + i, left), after = before + (v - before) * share;
        store_up_to(mean + i, after, left);
        accumulate(squares + i, (v - before) * (v - after), left);
    }
}

static void correlate(float *sum, float *moment, const float *dy, const float *gate, const float *x, const float *mean,
                      int64_t count)
{
    for (int64_t i = 0, left = count; left > 0; i += LANES, left -= LANES) {
        vec gradient = load_gated(dy, gate, i, left);
        accumulate(sum + i, gradient, left);
        accumulate(moment + i, gradient * (load_up_to(x + i, left) - load_up_to(mean + i, left)), left);
    }
}

static void row_affine(float *to, const float *x, const float *dy, const float *gate, const struct affine *affine,
                       int64_t count)
{
    const struct affine a = *affine;
    for (int64_t i = 0, left = count; left > 0; i += LANES, left -= LANES) {
        vec deviation = load_up_to(x + i, left) - load_up_to(a.mean + i, left);
        vec v = deviation * load_up_to(a.slope + i, left) + load_up_to(a.offset + i, left);
        if (dy)
            v += load_gated(dy, gate, i, left) * load_up_to(a.gain + i, left);
        store_up_to(to + i, v, left);
    }
}
