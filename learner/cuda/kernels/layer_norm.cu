#include "cuda/kernels/columns.cuh"
#include "cuda/kernels/pointwise.cuh"
#include "cuda/kernels/rows.cuh"

extern "C" {
#include "ops/layer_norm.h"
}

struct NormaliseRow {
    const float *x, *weight, *bias;
    float2 *statistics;
    uint32_t width;
    float epsilon;
    Tail tail;

    __device__ void operator()(uint32_t row, uint32_t lane) const
    {
        const float *from = x + row * width;
        float sum = 0, squares = 0;
        for (uint32_t i = lane; i < width; i += WARP)
            sum += from[i];
        float mean = warp_sum(sum) / (float)width;
        for (uint32_t i = lane; i < width; i += WARP)
            squares += (from[i] - mean) * (from[i] - mean);
        float scale = rsqrtf(warp_sum(squares) / (float)width + epsilon);
        if (lane == 0)
            statistics[row] = make_float2(mean, scale);
        tail.store_row(row * width, width, lane,
                       [&](uint32_t i) { return (from[i] - mean) * scale * weight[i] + bias[i]; });
    }
};

void cuda_layer_norm(card *card, const call *call)
{
    const operands &norm = call->stages[0];
    uint32_t width = count_of(norm.in[1]);
    each_row(card, count_of(norm.in[0]) / width,
             NormaliseRow{ floats(norm.in[0]), floats(norm.in[1]), floats(norm.in[2]),
                           static_cast<float2 *>(norm.out[1].data), width,
                           attributes_of<layer_norm_attributes>(norm).epsilon, Tail(call, 1) });
}

/* What both gradients read. */
struct Backward {
    const float *dy, *x;
    const float2 *statistics;
    uint32_t rows, width;

    explicit Backward(const tensor *in)
        : dy(floats(in[0])), x(floats(in[1])), statistics(static_cast<const float2 *>(in[2].data)),
          rows(count_of(in[1]) / width_of(in[1])), width(width_of(in[1]))
    {
    }

    /* The gradient, and its product with the normalised input. */
    __device__ float2 operator()(uint32_t row, uint32_t i) const
    {
        float gradient = dy[row * width + i];
        return make_float2(gradient, gradient * normalised(row, i));
    }

    __device__ float normalised(uint32_t row, uint32_t i) const
    {
        return (x[row * width + i] - statistics[row].x) * statistics[row].y;
    }
};

struct DeriveRow {
    Backward in;
    const float *weight;
    Tail tail;

    __device__ void operator()(uint32_t row, uint32_t lane) const
    {
        float sum = 0, moment = 0;
        for (uint32_t i = lane; i < in.width; i += WARP) {
            sum += in(row, i).x * weight[i];
            moment += in(row, i).y * weight[i];
        }
        sum = warp_sum(sum) / (float)in.width;
        moment = warp_sum(moment) / (float)in.width;
        tail.store_row(row * in.width, in.width, lane, [&](uint32_t i) {
            return in.statistics[row].y * (in(row, i).x * weight[i] - sum - in.normalised(row, i) * moment);
        });
    }
};

void cuda_layer_norm_input_gradient(card *card, const call *call)
{
    Backward in(call->stages[0].in);
    each_row(card, in.rows, DeriveRow{ in, floats(call->stages[0].in[3]), Tail(call, 1) });
}

void cuda_layer_norm_weight_gradient(card *card, const call *call)
{
    Backward in(call->stages[0].in);
    float *dweight = floats(call->stages[0].out[0]), *dbias = floats(call->stages[0].out[1]);
    sum_columns(card, in.rows, in.width, in, [=] __device__(uint32_t i, float2 sums) {
        dbias[i] = sums.x;
        dweight[i] = sums.y;
    });
}
