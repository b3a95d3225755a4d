/* Pooling on its own. Behind a convolution, max pooling is part of that kernel. */
#include <string.h>

#include "cpu/kernels.h"
#include "ops/avg_pool.h"
#include "ops/max_pool.h"

static float *sample_of(const struct tensor *batch, int64_t sample)
{
    return floats_at(batch, tensor_count(batch) / batch->shape.dims[0] * sample);
}

static float *clear_sample(const struct tensor *batch, int64_t sample)
{
    return memset(sample_of(batch, sample), 0, tensor_bytes(batch) / batch->shape.dims[0]);
}

static struct pool_window window_on(const struct operands *o, const struct tensor *images)
{
    const int64_t *dims = images->shape.dims, size = ((const struct max_pool_attributes *)o->attributes)->size;
    return (struct pool_window){ size, dims[3], .row_stride = dims[2] * dims[3] };
}

static void max_pool(const struct simd *simd, const struct operands *o, int64_t sample)
{
    const struct pool_window window = window_on(o, &o->in[0]);
    const int64_t *dims = o->out[0].shape.dims;
    const float *x = sample_of(&o->in[0], sample);
    for (int64_t line = 0; line < dims[1]; line++, x += window.size * window.row_stride) {
        int64_t at = (sample * dims[1] + line) * dims[2] * dims[3];
        simd->pool(floats_at(&o->out[0], at), (int32_t *)o->out[1].data + at, x, &window, dims[2]);
    }
}

void cpu_max_pool(struct device *device, const struct call *call)
{
    cpu_each_sample(device, call, max_pool);
}

static void max_pool_gradient(const struct simd *simd, const struct operands *o, int64_t sample)
{
    const struct pool_window window = window_on(o, &o->out[0]);
    const int64_t *dims = o->in[0].shape.dims;
    float *dx = clear_sample(&o->out[0], sample); /* for what no window covers */
    for (int64_t line = 0; line < dims[1]; line++, dx += window.size * window.row_stride) {
        int64_t at = (sample * dims[1] + line) * dims[2] * dims[3];
        simd->unpool(dx, floats_at(&o->in[0], at), NULL, (const int32_t *)o->in[1].data + at, &window, dims[2]);
    }
}

void cpu_max_pool_gradient(struct device *device, const struct call *call)
{
    cpu_each_sample(device, call, max_pool_gradient);
}

static void avg_pool(const struct simd *simd, const struct operands *o, int64_t sample)
{
    const struct avg_pool_attributes *n = o->attributes;
    const float *x = sample_of(&o->in[0], sample);
    float *first = clear_sample(&o->out[0], sample), *y = first;
    for (int64_t row = 0; row + n->window_height <= n->height; row += n->window_height)
        for (int64_t column = 0; column + n->window_width <= n->width; column += n->window_width, y += n->channels)
            for (int64_t i = column; i < column + n->window_width; i++)
                simd->add_rows(y, x + (row * n->width + i) * n->channels, n->width * n->channels, n->window_height,
                               n->channels);
    simd->scale(first, first, n->scale, y - first);
}

void cpu_avg_pool(struct device *device, const struct call *call)
{
    cpu_each_sample(device, call, avg_pool);
}

/* Makes the first row of each line of windows, and copies it to the others. */
static void avg_pool_gradient(const struct simd *simd, const struct operands *o, int64_t sample)
{
    const struct avg_pool_attributes *n = o->attributes;
    const float *dy = sample_of(&o->in[0], sample);
    float *dx = clear_sample(&o->out[0], sample);
    int64_t length = n->width * n->channels;
    for (int64_t row = 0; row + n->window_height <= n->height; row += n->window_height) {
        for (int64_t column = 0; column + n->window_width <= n->width; column += n->window_width, dy += n->channels)
            for (int64_t i = column; i < column + n->window_width; i++)
                simd->scale(dx + row * length + i * n->channels, dy, n->scale, n->channels);
        for (int64_t i = 1; i < n->window_height; i++)
            memcpy(dx + (row + i) * length, dx + row * length, length * sizeof *dx);
    }
}

void cpu_avg_pool_gradient(struct device *device, const struct call *call)
{
    cpu_each_sample(device, call, avg_pool_gradient);
}
