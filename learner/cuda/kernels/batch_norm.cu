/* Each direction is a sum down the channels, and then a pass over the elements. */
#include "cuda/kernels/columns.cuh"
#include "cuda/kernels/pointwise.cuh"

extern "C" {
#include "ops/batch_norm.h"
}

struct RealRows {
    const int32_t *samples;
    uint32_t per_sample;

    RealRows(const tensor &x, const tensor &count)
        : samples(integers(count)), per_sample(count_of(x) / width_of(x) / (uint32_t)x.shape.dims[0])
    {
    }

    __device__ uint32_t operator()() const
    {
        return *samples * per_sample;
    }
};

/* One pass gives both moments. They are taken about the first row, so that a large mean does not swamp the variance. */
static void find_statistics(card *card, const operands &norm)
{
    const float *x = floats(norm.in[0]);
    float *statistics = floats(norm.out[1]), *running_mean = floats(norm.out[2]), *running_var = floats(norm.out[3]);
    uint32_t channels = count_of(norm.in[1]);
    batch_norm_attributes attributes = attributes_of<batch_norm_attributes>(norm);
    RealRows real(norm.in[0], norm.in[3]);
    auto term = [=] __device__(uint32_t row, uint32_t c) {
        float offset = x[row * channels + c] - x[c];
        return row < real() ? make_float2(offset, offset * offset) : make_float2(0, 0);
    };
    sum_columns(card, count_of(norm.in[0]) / channels, channels, term, [=] __device__(uint32_t c, float2 sums) {
        float rows = (float)real(), offset = sums.x / rows, squares = relu(sums.y - sums.x * offset),
              mean = x[c] + offset;
        statistics[c] = mean;
        statistics[channels + c] = rsqrtf(squares / rows + attributes.epsilon);
        running_mean[c] += attributes.momentum * (mean - running_mean[c]);
        running_var[c] += attributes.momentum * (squares / fmaxf(rows - 1, 1) - running_var[c]);
    });
}

void cuda_batch_norm(card *card, const call *call)
{
    const operands &norm = call->stages[0];
    const float *x = floats(norm.in[0]), *weight = floats(norm.in[1]), *bias = floats(norm.in[2]),
                *statistics = floats(norm.out[1]);
    Divisor channels = count_of(norm.in[1]);
    find_statistics(card, norm);
    produce(card, call, 1, [=] __device__(uint32_t at) {
        uint32_t c = at % channels;
        return (x[at] - statistics[c]) * statistics[channels.value + c] * weight[c] + bias[c];
    });
}

void cuda_batch_norm_frozen(card *card, const call *call)
{
    const tensor *in = call->stages[0].in;
    const float *x = floats(in[0]), *weight = floats(in[1]), *bias = floats(in[2]), *mean = floats(in[3]),
                *variance = floats(in[4]);
    float epsilon = attributes_of<batch_norm_attributes>(call->stages[0]).epsilon;
    Divisor channels = count_of(in[1]);
    produce(card, call, 1, [=] __device__(uint32_t at) {
        uint32_t c = at % channels;
        return (x[at] - mean[c]) * rsqrtf(variance[c] + epsilon) * weight[c] + bias[c];
    });
}

void cuda_batch_norm_gradient(card *card, const call *call)
{
    int stage = Gated::stages(call);
    const operands &norm = call->stages[stage];
    const float *x = floats(norm.in[1]), *weight = floats(norm.in[2]), *mean = floats(norm.in[3]);
    Divisor channels = count_of(norm.in[2]);
    const float *scale = mean + channels.value;
    float *dweight = floats(norm.out[1]), *dbias = floats(norm.out[2]);
    Gated dy(call);
    RealRows real(norm.in[1], norm.in[4]);
    auto term = [=] __device__(uint32_t row, uint32_t c) {
        uint32_t at = row * channels.value + c;
        float2 terms = make_float2(dy[at], dy[at] * (x[at] - mean[c]));
        return row < real() ? terms : make_float2(0, 0);
    };
    sum_columns(card, count_of(norm.in[1]) / channels.value, channels.value, term,
                [=] __device__(uint32_t c, float2 sums) {
                    dbias[c] = sums.x;
                    dweight[c] = sums.y * scale[c];
                });
    produce(card, call, stage + 1, [=] __device__(uint32_t at) {
        uint32_t c = at % channels;
        float shared = __fdividef(dbias[c] + (x[at] - mean[c]) * scale[c] * dweight[c], (float)real());
        float dx = weight[c] * scale[c] * (dy[at] - shared);
        return at / channels < real() ? dx : 0;
    });
}
