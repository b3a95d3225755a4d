/* Max and average pooling. Neighbouring threads take neighbouring channels. */
#include "cuda/kernels/pointwise.cuh"

extern "C" {
#include "ops/avg_pool.h"
#include "ops/max_pool.h"
}

struct Windows {
    Divisor height, width, channels; /* of x */
    Divisor window_height, window_width;
    Divisor out_height, out_width;

    explicit Windows(const avg_pool_attributes &n)
        : height(n.height), width(n.width), channels(n.channels), window_height(n.window_height),
          window_width(n.window_width), out_height(n.height / n.window_height), out_width(n.width / n.window_width)
    {
    }

    Windows(const shape &x, int64_t size) : Windows({ x.dims[1], x.dims[2], x.dims[3], size, size, 1 })
    {
    }

    /* Calls visit(place in x, cell) for each cell of the window of y[at]. */
    template <class Visit> __device__ void visit(uint32_t at, const Visit &visit) const
    {
        uint32_t pixel = at / channels, line = pixel / out_width;
        uint32_t row = line / out_height * height.value + line % out_height * window_height.value;
        uint32_t first = (row * width.value + pixel % out_width * window_width.value) * channels.value + at % channels;
#pragma unroll 4
        for (uint32_t cell = 0; cell < window_height.value * window_width.value; cell++)
            visit(first + (cell / window_width * width.value + cell % window_width) * channels.value, cell);
    }

    /* take(place in y, cell) of the window that holds x[at], or 0 if none does. */
    template <class Take> __device__ float from_window(uint32_t at, const Take &take) const
    {
        uint32_t pixel = at / channels, line = pixel / width, row = line % height, column = pixel % width;
        if (row / window_height >= out_height.value || column / window_width >= out_width.value)
            return 0;
        uint32_t window =
            (line / height * out_height.value + row / window_height) * out_width.value + column / window_width;
        return take(window * channels.value + at % channels,
                    row % window_height * window_width.value + column % window_width);
    }
};

void cuda_max_pool(card *card, const call *call)
{
    const operands &pool = call->stages[0];
    const float *x = floats(pool.in[0]);
    int32_t *winners = integers(pool.out[1]);
    Windows windows(pool.in[0].shape, attributes_of<max_pool_attributes>(pool).size);
    produce(card, call, 1, [=] __device__(uint32_t at) {
        float best = 0;
        uint32_t winner = 0;
        windows.visit(at, [&](uint32_t from, uint32_t cell) {
            float value = x[from];
            if (cell == 0 || value > best) {
                best = value;
                winner = cell;
            }
        });
        winners[at] = (int32_t)winner;
        return best;
    });
}

void cuda_max_pool_gradient(card *card, const call *call)
{
    int stage = Gated::stages(call);
    const operands &pool = call->stages[stage];
    const int32_t *winners = integers(pool.in[1]);
    Gated dy(call);
    Windows windows(pool.out[0].shape, attributes_of<max_pool_attributes>(pool).size);
    produce(card, call, stage + 1, [=] __device__(uint32_t at) {
        return windows.from_window(at, [&](uint32_t window, uint32_t cell) {
            float gradient = dy[window];
            return winners[window] == (int32_t)cell ? gradient : 0;
        });
    });
}

void cuda_avg_pool(card *card, const call *call)
{
    const auto &attributes = attributes_of<avg_pool_attributes>(call->stages[0]);
    const float *x = floats(call->stages[0].in[0]), scale = attributes.scale;
    Windows windows(attributes);
    produce(card, call, 1, [=] __device__(uint32_t at) {
        float sum = 0;
        windows.visit(at, [&](uint32_t from, uint32_t) { sum += x[from]; });
        return sum * scale;
    });
}

void cuda_avg_pool_gradient(card *card, const call *call)
{
    const auto &attributes = attributes_of<avg_pool_attributes>(call->stages[0]);
    const float *dy = floats(call->stages[0].in[0]), scale = attributes.scale;
    Windows windows(attributes);
    produce(card, call, 1, [=] __device__(uint32_t at) {
        return windows.from_window(at, [&](uint32_t window, uint32_t) { return dy[window] * scale; });
    });
}
