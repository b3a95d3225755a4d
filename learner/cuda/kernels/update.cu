/* The optimizers and clipping, which work on many tensors in one launch. */
#include "cuda/kernels/reduce.cuh"

#include <string.h>

extern "C" {
#include "ops/clip.h"
#include "ops/optimizers.h"
}

struct Tensors {
    struct Entry {
        const float *gradient;
        float *out[3];
        uint32_t count, first_block;
    } entries[LAUNCH_MANY_MAX];
    uint32_t count, blocks;

    Entry &add(const operands &operands, uint32_t its_blocks)
    {
        const tensor *out = operands.out;
        entries[count] = {
            floats(operands.in[0]), { floats(out[0]), floats(out[1]), floats(out[2]) }, count_of(operands.in[0]), blocks
        };
        blocks += its_blocks;
        return entries[count++];
    }

    /* The blocks of this one's tensor. */
    __device__ Team team() const
    {
        uint32_t low = 0, high = count;
        while (high - low > 1) {
            uint32_t middle = (low + high) / 2;
            (entries[middle].first_block <= blockIdx.x ? low : high) = middle;
        }
        return { low, entries[low].first_block,
                 (high < count ? entries[high].first_block : blocks) - entries[low].first_block };
    }
};

/* With no padding, so that two can be compared as bytes. */
struct Rule {
    const float *rate, *scale;
    const int64_t *step;
    float l2, decay, momentum, epsilon;
    float gains[2], log_betas[2]; /* 1 - beta, and log(beta) */
};

static Rule rule_of(const call *call)
{
    const tensor *in = call->stages[0].in;
    Rule rule = {};
    rule.rate = floats(in[1]);
    rule.step = static_cast<const int64_t *>(in[2].data);
    rule.scale = floats(in[3]);
    if (call_stage(call, "sgd")) {
        rule.l2 = attributes_of<sgd_attributes>(call->stages[0]).l2;
        rule.momentum = attributes_of<sgd_attributes>(call->stages[0]).momentum;
        return rule;
    }
    const auto &adam = attributes_of<adam_attributes>(call->stages[0]);
    rule.l2 = adam.l2;
    rule.decay = adam.decay;
    rule.epsilon = (float)adam.epsilon;
    for (int i = 0; i < 2; i++) {
        rule.gains[i] = (float)(1 - (i ? adam.beta2 : adam.beta1));
        rule.log_betas[i] = (float)log(i ? adam.beta2 : adam.beta1);
    }
    return rule;
}

struct Sgd {
    float rate, momentum;

    __device__ explicit Sgd(const Rule &rule) : rate(*rule.rate), momentum(rule.momentum)
    {
    }

    __device__ void operator()(float (&own)[3], float gradient) const
    {
        own[1] = momentum * own[1] + gradient;
        own[0] -= rate * own[1];
    }
};

/* The corrections of bias are folded into the rate and epsilon. */
struct Adam {
    float keep, rate, epsilon, gains[2];

    __device__ explicit Adam(const Rule &rule)
        : keep(1 - *rule.rate * rule.decay), gains{ rule.gains[0], rule.gains[1] }
    {
        float step = (float)*rule.step, root_weight = sqrtf(-expm1f(step * rule.log_betas[1]));
        rate = *rule.rate * root_weight / -expm1f(step * rule.log_betas[0]);
        epsilon = rule.epsilon * root_weight;
    }

    __device__ void operator()(float (&own)[3], float gradient) const
    {
        own[1] += gains[0] * (gradient - own[1]);
        own[2] += gains[1] * (gradient * gradient - own[2]);
        own[0] = keep * own[0] - __fdividef(rate * own[1], sqrtf(own[2]) + epsilon);
    }
};

constexpr uint32_t UPDATES_PER_THREAD = 4;

template <class Optimizer>
__global__ void __launch_bounds__(THREADS) update_kernel(const __grid_constant__ Tensors tensors, Rule rule)
{
    Team team = tensors.team();
    const Tensors::Entry entry = tensors.entries[team.number];
    uint32_t first = (blockIdx.x - team.first_block) * THREADS * UPDATES_PER_THREAD + threadIdx.x;
    float gradients[UPDATES_PER_THREAD], own[UPDATES_PER_THREAD][3]; /* the parameter and its state */
#pragma unroll
    for (uint32_t i = 0, at = first; i < UPDATES_PER_THREAD; i++, at += THREADS) {
        gradients[i] = at < entry.count ? entry.gradient[at] : 0;
#pragma unroll
        for (uint32_t j = 0; j < 3; j++)
            own[i][j] = at < entry.count && entry.out[j] ? entry.out[j][at] : 0;
    }
    Optimizer optimize(rule);
    float scale = rule.scale ? *rule.scale : 1;
#pragma unroll
    for (uint32_t i = 0, at = first; i < UPDATES_PER_THREAD; i++, at += THREADS) {
        optimize(own[i], scale * gradients[i] + rule.l2 * own[i][0]);
#pragma unroll
        for (uint32_t j = 0; j < 3; j++)
            if (at < entry.count && entry.out[j])
                entry.out[j][at] = own[i][j];
    }
}

void cuda_update(card *card, const call *calls, size_t count)
{
    for (const call *next = calls; next < calls + count;) {
        Rule rule = rule_of(next);
        Tensors tensors = {};
        for (; next < calls + count; next++) {
            Rule its = rule_of(next);
            if (memcmp(&its, &rule, sizeof rule) != 0)
                break;
            tensors.add(next->stages[0], blocks_for(count_of(next->stages[0].in[0]), THREADS * UPDATES_PER_THREAD));
        }
        launch(card, call_stage(calls, "sgd") ? update_kernel<Sgd> : update_kernel<Adam>, tensors.blocks, THREADS,
               tensors, rule);
    }
}

__global__ static void __launch_bounds__(THREADS)
    squares_kernel(const __grid_constant__ Tensors tensors, meeting *meeting)
{
    Team team = tensors.team();
    const Tensors::Entry entry = tensors.entries[team.number];
    float own = 0;
#pragma unroll 8
    for (uint32_t at = (blockIdx.x - team.first_block) * THREADS + threadIdx.x; at < entry.count;
         at += team.blocks * THREADS)
        own += entry.gradient[at] * entry.gradient[at];
    double sum[1] = { own };
    if (team_sum(sum, meeting, team))
        *entry.out[0] = (float)sum[0];
}

void cuda_squares(card *card, const call *calls, size_t count)
{
    constexpr uint32_t BLOCKS_MAX = MEETING_BYTES / sizeof(double) / LAUNCH_MANY_MAX;
    Tensors tensors = {};
    for (const call *call = calls; call < calls + count; call++) {
        const operands &squares = call->stages[0];
        uint32_t blocks = MIN(blocks_for(count_of(squares.in[0]), 16 * THREADS), BLOCKS_MAX);
        tensors.add(squares, blocks).out[0] += attributes_of<squares_attributes>(squares).place;
    }
    launch(card, squares_kernel, tensors.blocks, THREADS, tensors, card->lane->meeting);
}

__global__ static void clip_kernel(float *scale, const float *sums, uint32_t count, float norm)
{
    float sum = 0;
    for (uint32_t i = threadIdx.x; i < count; i += WARP)
        sum += sums[i];
    sum = warp_sum(sum);
    if (threadIdx.x == 0)
        *scale = fminf(1, norm / (sqrtf(sum) + CLIP_EPSILON));
}

void cuda_clip(card *card, const call *call)
{
    const operands &clip = call->stages[0];
    launch(card, clip_kernel, 1, WARP, floats(clip.out[0]), floats(clip.in[0]), count_of(clip.in[0]),
           attributes_of<clip_attributes>(clip).norm);
}
