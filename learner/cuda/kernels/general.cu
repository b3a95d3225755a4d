/* The general ops, of which imported models are made where no layer's op fits. They are plain, and not tuned. */
#include "cuda/kernels/pointwise.cuh"
#include "cuda/kernels/rows.cuh"

#include <algorithm>

extern "C" {
#include "ops/curve.h"
#include "ops/matmul.h"
#include "ops/softmax.h"
#include "ops/strided.h"
#include "ops/window_max.h"
}

template <class Work>
__global__ void each_place_kernel(uint32_t count, const __grid_constant__ Work work, float *result)
{
    uint32_t at = blockIdx.x * THREADS + threadIdx.x;
    if (at < count)
        result[at] = work(at);
}

/* Like produce() with no tail, for work that indexes its own members at run time, and so must not be copied. */
template <class Work> static void each_place(card *card, const tensor &result, const Work &work)
{
    launch(card, each_place_kernel<Work>, blocks_for(count_of(result), THREADS), THREADS, count_of(result), work,
           floats(result));
}

/* Some axes of a strided_attributes, each with its step in both tensors. */
struct Axes {
    struct Axis {
        uint32_t count, strided, ordered;
    } axes[STRIDED_RANK_MAX];
    int rank = 0;
    uint32_t count = 1;

    template <class Choose> Axes(const strided_attributes &places, const Choose &choose) : axes()
    {
        uint32_t ordered = 1;
        for (int i = places.rank - 1; i >= 0; ordered *= (uint32_t)places.axes[i--].count)
            if (places.axes[i].count > 1 && choose(places.axes[i].step)) {
                axes[rank++] = { (uint32_t)places.axes[i].count, (uint32_t)places.axes[i].step, ordered };
                count *= (uint32_t)places.axes[i].count;
            }
    }

    /* Of element `at` among those that these axes span. */
    __device__ uint32_t place(uint32_t at, bool strided) const
    {
        uint32_t place = 0;
        for (int i = 0; i < rank; at /= axes[i++].count)
            place += at % axes[i].count * (strided ? axes[i].strided : axes[i].ordered);
        return place;
    }
};

struct Spread {
    const float *x;
    Axes all;

    __device__ float operator()(uint32_t at) const
    {
        return x[all.place(at, true)];
    }
};

void cuda_spread(card *card, const call *call)
{
    const operands &o = call->stages[0];
    const auto &places = attributes_of<strided_attributes>(o);
    each_place(card, o.out[0], Spread{ floats(o.in[0]) + places.first, Axes(places, [](int64_t) { return true; }) });
}

/* A place is cut by the steps from the longest down, and then summed along the axes that have none. */
struct Collect {
    const float *y;
    uint32_t first;
    Axes moving, still;

    __device__ float operator()(uint32_t at) const
    {
        uint32_t left = at - first, from = 0;
        bool reached = at >= first;
        for (int i = 0; i < moving.rank; i++) {
            uint32_t index = left / moving.axes[i].strided;
            reached = reached && index < moving.axes[i].count;
            from += index * moving.axes[i].ordered;
            left %= moving.axes[i].strided;
        }
        float sum = 0;
        for (uint32_t i = 0; reached && left == 0 && i < still.count; i++)
            sum += y[from + still.place(i, false)];
        return sum;
    }
};

void cuda_collect(card *card, const call *call)
{
    const operands &o = call->stages[0];
    const auto &places = attributes_of<strided_attributes>(o);
    Collect work = { floats(o.in[0]), (uint32_t)places.first, Axes(places, [](int64_t step) { return step != 0; }),
                     Axes(places, [](int64_t step) { return step == 0; }) };
    std::stable_sort(work.moving.axes, work.moving.axes + work.moving.rank,
                     [](const Axes::Axis &a, const Axes::Axis &b) { return a.strided > b.strided; });
    each_place(card, o.out[0], work);
}

void cuda_curve(card *card, const call *call)
{
    const float *x = floats(call->stages[0].in[0]);
    curve function = attributes_of<curve>(call->stages[0]);
    produce(card, call, 1, [=] __device__(uint32_t at) { return curve_at(function, x[at]); });
}

void cuda_curve_gradient(card *card, const call *call)
{
    const float *dy = floats(call->stages[0].in[0]), *x = floats(call->stages[0].in[1]);
    curve function = attributes_of<curve>(call->stages[0]);
    produce(card, call, 1, [=] __device__(uint32_t at) { return dy[at] * curve_slope(function, x[at]); });
}

void cuda_multiply(card *card, const call *call)
{
    const float *a = floats(call->stages[0].in[0]), *b = floats(call->stages[0].in[1]);
    produce(card, call, 1, [=] __device__(uint32_t at) { return a[at] * b[at]; });
}

void cuda_matmul(card *card, const call *call)
{
    const operands &o = call->stages[0];
    const float *a = floats(o.in[0]), *b = floats(o.in[1]);
    const auto &n = attributes_of<matmul_attributes>(o);
    Divisor rows = n.rows, columns = n.columns;
    uint32_t depth = n.depth, a_row = n.a_turned ? 1 : depth, a_step = n.a_turned ? n.rows : 1;
    uint32_t b_column = n.b_turned ? depth : 1, b_step = n.b_turned ? 1 : n.columns;
    each_place(card, o.out[0], [=] __device__(uint32_t at) {
        uint32_t line = at / columns, pair = line / rows;
        const float *row = a + pair * rows.value * depth + line % rows * a_row;
        const float *column = b + pair * depth * columns.value + at % columns * b_column;
        float sum = 0;
        for (uint32_t i = 0; i < depth; i++)
            sum += row[i * a_step] * column[i * b_step];
        return sum;
    });
}

__device__ static float highest_of(const float *row, uint32_t width, uint32_t lane)
{
    float top = -INFINITY;
    for (uint32_t i = lane; i < width; i += WARP)
        top = fmaxf(top, row[i]);
    return warp_max(top);
}

void cuda_highest(card *card, const call *call)
{
    const operands &o = call->stages[0];
    const float *x = floats(o.in[0]);
    float *y = floats(o.out[0]);
    uint32_t width = width_of(o.in[0]);
    each_row(card, count_of(o.out[0]), [=] __device__(uint32_t row, uint32_t lane) {
        float top = highest_of(x + row * width, width, lane);
        if (lane == 0)
            y[row] = top;
    });
}

void cuda_softmax(card *card, const call *call)
{
    const operands &o = call->stages[0];
    const float *x = floats(o.in[0]), scale = attributes_of<softmax_attributes>(o).scale;
    float *y = floats(o.out[0]);
    uint32_t width = width_of(o.in[0]);
    each_row(card, count_of(o.in[0]) / width, [=] __device__(uint32_t row, uint32_t lane) {
        const float *from = x + row * width;
        float top = highest_of(from, width, lane), sum = 0;
        for (uint32_t i = lane; i < width; i += WARP)
            sum += expf(scale * (from[i] - top));
        sum = warp_sum(sum);
        for (uint32_t i = lane; i < width; i += WARP)
            y[row * width + i] = expf(scale * (from[i] - top)) / sum;
    });
}

void cuda_softmax_gradient(card *card, const call *call)
{
    const operands &o = call->stages[0];
    const float *dy = floats(o.in[0]), *y = floats(o.in[1]), scale = attributes_of<softmax_attributes>(o).scale;
    float *dx = floats(o.out[0]);
    uint32_t width = width_of(o.in[1]);
    each_row(card, count_of(o.in[1]) / width, [=] __device__(uint32_t row, uint32_t lane) {
        float mean = 0;
        for (uint32_t i = row * width + lane; i < (row + 1) * width; i += WARP)
            mean += y[i] * dy[i];
        mean = warp_sum(mean);
        for (uint32_t i = row * width + lane; i < (row + 1) * width; i += WARP)
            dx[i] = scale * y[i] * (dy[i] - mean);
    });
}

/* One axis of window_max. */
struct Slide {
    Divisor length, out_length;
    int64_t size, stride, padding;

    Slide(const window_attributes &window, int axis, const tensor &x, const tensor &y)
        : length(x.shape.dims[axis + 1]), out_length(y.shape.dims[axis + 1]), size(window.size[axis]),
          stride(window.stride[axis]), padding(window.padding[axis])
    {
    }

    /* The places in x of window `out`. */
    __device__ uint2 covered(uint32_t out) const
    {
        int64_t first = out * stride - padding;
        return make_uint2(MAX(first, 0), MIN(first + size, (int64_t)length.value));
    }

    /* The windows that hold `place`. */
    __device__ uint2 covering(uint32_t place) const
    {
        int64_t reach = place + padding;
        return make_uint2(MAX(reach - size + stride, 0) / stride, MIN(reach / stride + 1, (int64_t)out_length.value));
    }
};

void cuda_window_max(card *card, const call *call)
{
    const operands &o = call->stages[0];
    const auto &window = attributes_of<window_attributes>(o);
    const float *x = floats(o.in[0]);
    int32_t *winners = integers(o.out[1]);
    Slide down(window, 0, o.in[0], o.out[0]), across(window, 1, o.in[0], o.out[0]);
    Divisor channels = width_of(o.in[0]);
    each_place(card, o.out[0], [=] __device__(uint32_t at) {
        uint32_t pixel = at / channels, line = pixel / across.out_length, width = across.length.value;
        const float *image = x + line / down.out_length * down.length.value * width * channels.value + at % channels;
        uint2 rows = down.covered(line % down.out_length), columns = across.covered(pixel % across.out_length);
        uint32_t winner = rows.x * width + columns.x;
        for (uint32_t row = rows.x; row < rows.y; row++)
            for (uint32_t cell = row * width + columns.x; cell < row * width + columns.y; cell++)
                winner = image[cell * channels.value] > image[winner * channels.value] ? cell : winner;
        winners[at] = (int32_t)winner;
        return image[winner * channels.value];
    });
}

void cuda_window_max_gradient(card *card, const call *call)
{
    const operands &o = call->stages[0];
    const auto &window = attributes_of<window_attributes>(o);
    const float *dy = floats(o.in[0]);
    const int32_t *winners = integers(o.in[1]);
    Slide down(window, 0, o.out[0], o.in[0]), across(window, 1, o.out[0], o.in[0]);
    Divisor channels = width_of(o.in[0]);
    each_place(card, o.out[0], [=] __device__(uint32_t at) {
        uint32_t pixel = at / channels, line = pixel / across.length,
                 first_line = line / down.length * down.out_length.value;
        int32_t own = (int32_t)(line % down.length * across.length.value + pixel % across.length);
        uint2 rows = down.covering(line % down.length), columns = across.covering(pixel % across.length);
        float sum = 0;
        for (uint32_t row = rows.x; row < rows.y; row++)
            for (uint32_t column = columns.x; column < columns.y; column++) {
                uint32_t from =
                    ((first_line + row) * across.out_length.value + column) * channels.value + at % channels;
                sum += winners[from] == own ? dy[from] : 0;
            }
        return sum;
    });
}
