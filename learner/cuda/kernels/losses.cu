/* The losses, and the tally that is kept of them. */
#include "cuda/kernels/pointwise.cuh"
#include "cuda/kernels/rows.cuh"

extern "C" {
#include "ops/tally.h"
}

struct Labels {
    const void *data;
    uint32_t count;
    bool are_classes;
    const float *counted = nullptr; /* their divisor, if an earlier kernel has found it */

    explicit Labels(const tensor &labels)
        : data(labels.data), count(count_of(labels)), are_classes(labels.type == DTYPE_I32)
    {
    }

    __device__ int32_t class_at(uint32_t at) const
    {
        return static_cast<const int32_t *>(data)[at];
    }

    __device__ float operator[](uint32_t at) const
    {
        return are_classes ? (float)class_at(at) : static_cast<const float *>(data)[at];
    }

    __device__ bool is_real(uint32_t at) const
    {
        return are_classes ? class_at(at) >= 0 : !isnan((*this)[at]);
    }

    /* What a mean over them divides by. The whole block must ask. */
    __device__ float divisor() const
    {
        if (counted)
            return *counted;
        int real = 0;
        for (uint32_t at = threadIdx.x; at < count; at += THREADS)
            real += is_real(at);
        return (float)max(block_sum(real), 1);
    }
};

__global__ static void __launch_bounds__(THREADS) count_kernel(Labels labels, meeting *meeting)
{
    uint32_t real = 0;
    for (uint32_t at = blockIdx.x * THREADS + threadIdx.x; at < labels.count; at += gridDim.x * THREADS)
        real += labels.is_real(at);
    double sum[1] = { (double)real };
    if (grid_sum(sum, meeting))
        meeting->carried = fmaxf((float)sum[0], 1);
}

/* Every block can count a few labels in less time than a launch takes. */
static Labels with_divisor(card *card, const tensor &of)
{
    Labels labels(of);
    if (labels.count > 8 * THREADS) {
        launch(card, count_kernel, summing_blocks(card, labels.count, 4 * THREADS), THREADS, labels,
               card->lane->meeting);
        labels.counted = &card->lane->meeting->carried;
    }
    return labels;
}

__global__ static void __launch_bounds__(THREADS)
    cross_entropy_kernel(float *loss, float *probabilities, const float *scores, Labels labels, uint32_t classes,
                         meeting *meeting)
{
    uint32_t lane = threadIdx.x % WARP;
    double sums[2] = { 0, 0 }; /* the loss, and the labels */
    for (uint32_t row = blockIdx.x * WARPS + threadIdx.x / WARP; row < labels.count; row += gridDim.x * WARPS) {
        const float *from = scores + row * classes;
        Softmax softmax(from, classes, lane);
        for (uint32_t c = lane; c < classes; c += WARP)
            probabilities[row * classes + c] = softmax.of(from[c]);
        if (lane == 0 && labels.is_real(row)) {
            sums[0] += logf(softmax.sum) + (softmax.top - from[labels.class_at(row)]);
            sums[1] += 1;
        }
    }
    if (grid_sum(sums, meeting))
        *loss = (float)sums[0] / fmaxf((float)sums[1], 1);
}

void cuda_cross_entropy(card *card, const call *call)
{
    const tensor *in = call->stages[0].in, *out = call->stages[0].out;
    launch(card, cross_entropy_kernel, summing_blocks(card, count_of(in[1]), WARPS), THREADS, floats(out[0]),
           floats(out[1]), floats(in[0]), Labels(in[1]), width_of(in[0]), card->lane->meeting);
}

__global__ static void __launch_bounds__(THREADS)
    cross_entropy_gradient_kernel(float *dscores, const float *dloss, const float *probabilities, Labels labels,
                                  Divisor classes)
{
    float share = *dloss / labels.divisor();
    for (uint32_t at = blockIdx.x * THREADS + threadIdx.x; at < labels.count * classes.value;
         at += gridDim.x * THREADS) {
        int32_t label = labels.class_at(at / classes);
        dscores[at] = label < 0 ? 0 : (probabilities[at] - (float)(at % classes == (uint32_t)label)) * share;
    }
}

void cuda_cross_entropy_gradient(card *card, const call *call)
{
    const tensor *in = call->stages[0].in;
    launch(card, cross_entropy_gradient_kernel, summing_blocks(card, count_of(in[1]), THREADS), THREADS,
           floats(call->stages[0].out[0]), floats(in[0]), floats(in[1]), with_divisor(card, in[2]),
           Divisor(width_of(in[1])));
}

/* The loss of one output, and its slope. */
__device__ static float2 point_loss(bool binary, float x, float label)
{
    if (binary)
        return make_float2(relu(x) - x * label + log1pf(expf(-fabsf(x))), 1 / (1 + expf(-x)) - label);
    return make_float2((x - label) * (x - label), 2 * (x - label));
}

__global__ static void __launch_bounds__(THREADS)
    pointwise_loss_kernel(float *loss, float *slopes, const float *outputs, Labels labels, bool binary,
                          meeting *meeting)
{
    float divisor = labels.divisor();
    double sum[1] = { 0 };
    for (uint32_t at = blockIdx.x * THREADS + threadIdx.x; at < labels.count; at += gridDim.x * THREADS) {
        float2 point = labels.is_real(at) ? point_loss(binary, outputs[at], labels[at]) : make_float2(0, 0);
        sum[0] += point.x;
        slopes[at] = point.y / divisor;
    }
    if (grid_sum(sum, meeting))
        *loss = (float)sum[0] / divisor;
}

void cuda_pointwise_loss(card *card, const call *call)
{
    const tensor *in = call->stages[0].in, *out = call->stages[0].out;
    launch(card, pointwise_loss_kernel, summing_blocks(card, count_of(in[1]), 4 * THREADS), THREADS, floats(out[0]),
           floats(out[1]), floats(in[0]), with_divisor(card, in[1]),
           call_stage(call, "binary_cross_entropy") != nullptr, card->lane->meeting);
}

void cuda_loss_gradient(card *card, const call *call)
{
    const float *dloss = floats(call->stages[0].in[0]), *slopes = floats(call->stages[0].in[1]);
    produce(card, call, 1, [=] __device__(uint32_t at) { return *dloss * slopes[at]; });
}

/* Whether `label` has the first highest score. The whole warp must ask. */
__device__ static bool is_highest(const float *scores, uint32_t classes, uint32_t label, uint32_t lane)
{
    bool beaten = false;
    for (uint32_t c = lane; c < classes; c += WARP)
        beaten |= c < label ? scores[c] >= scores[label] : scores[c] > scores[label];
    return !__any_sync(ALL_LANES, beaten);
}

/* A label with several scores takes a warp, and any other a thread. */
__global__ static void __launch_bounds__(THREADS)
    tally_kernel(tally *totals, const float *loss, const float *scores, Labels labels, uint32_t classes,
                 const int64_t *step, meeting *meeting)
{
    uint32_t team = classes > 1 ? WARP : 1, lane = threadIdx.x % team;
    double counts[2] = { 0, 0 }; /* the labels, and those guessed */
    for (uint32_t row = (blockIdx.x * THREADS + threadIdx.x) / team; row < labels.count;
         row += gridDim.x * THREADS / team) {
        if (!labels.is_real(row))
            continue;
        bool guessed = classes > 1 ? is_highest(scores + row * classes, classes, labels.class_at(row), lane)
                                   : labels.are_classes && (scores[row] > 0) == labels.class_at(row);
        counts[0] += lane == 0;
        counts[1] += lane == 0 && guessed;
    }
    if (!grid_sum(counts, meeting))
        return;
    totals->samples += (int64_t)counts[0];
    totals->correct += (int64_t)counts[1];
    totals->loss += *loss * counts[0];
    if (!isfinite(*loss) && totals->failed_step == 0)
        totals->failed_step = *step;
}

void cuda_tally(card *card, const call *call)
{
    const tensor *in = call->stages[0].in;
    uint32_t classes = count_of(in[1]) / count_of(in[2]);
    launch(card, tally_kernel, summing_blocks(card, count_of(in[2]), classes > 1 ? WARPS : THREADS), THREADS,
           static_cast<tally *>(call->stages[0].out[0].data), floats(in[0]), floats(in[1]), Labels(in[2]), classes,
           static_cast<const int64_t *>(in[3].data), card->lane->meeting);
}
