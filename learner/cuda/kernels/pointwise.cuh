/* The element-wise ops at the end of a chain, which a kernel applies to each value on its way to memory. */
#pragma once

#include "cuda/kernels/launch.cuh"

extern "C" {
#include "ops/dropout.h"
}

constexpr uint32_t ELEMENTS_PER_THREAD = 4; /* whose loads are in flight together */

enum class Pointwise {
    ADD,
    DROPOUT,
    GELU,
    GELU_GRADIENT,
    RELU,
    RELU_GRADIENT,
    SIGMOID,
    SIGMOID_GRADIENT,
    TANH,
    TANH_GRADIENT,
    NONE
};

__device__ inline float relu(float x)
{
    return x < 0 ? 0 : x; /* unlike fmaxf, it lets NaN through */
}

__device__ inline float normal_below(float x)
{
    return 0.5f + 0.5f * erff(x * (float)M_SQRT1_2);
}

struct PointwiseStep {
    Pointwise op;
    const void *operand; /* the op's second input */
    dropout_attributes dropout;

    template <uint32_t N, class Function> __device__ static void map(float (&x)[N], const Function &function)
    {
#pragma unroll
        for (uint32_t i = 0; i < N; i++)
            x[i] = function(x[i], i);
    }

    __device__ float drop(float x, uint32_t bits) const
    {
        uint64_t key = dropout_step_key(&dropout, *static_cast<const int64_t *>(operand));
        DROPOUT_HASH(bits, key);
        return bits < dropout.threshold ? 0 : x * dropout.scale;
    }

    template <uint32_t N> __device__ void apply(float (&values)[N], const uint32_t (&at)[N]) const
    {
        auto other = [&](uint32_t i) { return static_cast<const float *>(operand)[at[i]]; };
        switch (op) {
        case Pointwise::ADD:
            return map(values, [&](float x, uint32_t i) { return x + other(i); });
        case Pointwise::DROPOUT:
            return map(values, [&](float x, uint32_t i) { return drop(x, at[i]); });
        case Pointwise::GELU:
            return map(values, [](float x, uint32_t) { return x * normal_below(x); });
        case Pointwise::GELU_GRADIENT:
            return map(values, [&](float dy, uint32_t i) {
                float x = other(i);
                return dy * (normal_below(x) + x * expf(-x * x / 2) * (float)(M_2_SQRTPI * M_SQRT1_2 / 2));
            });
        case Pointwise::RELU:
            return map(values, [](float x, uint32_t) { return relu(x); });
        case Pointwise::RELU_GRADIENT:
            return map(values, [&](float dy, uint32_t i) { return other(i) > 0 ? dy : 0; });
        case Pointwise::SIGMOID:
            return map(values, [](float x, uint32_t) { return __fdividef(1, 1 + expf(-x)); });
        case Pointwise::SIGMOID_GRADIENT:
            return map(values, [&](float dy, uint32_t i) { return dy * other(i) * (1 - other(i)); });
        case Pointwise::TANH:
            return map(values, [](float x, uint32_t) { return tanhf(x); });
        case Pointwise::TANH_GRADIENT:
            return map(values, [&](float dy, uint32_t i) { return dy * (1 - other(i) * other(i)); });
        case Pointwise::NONE:
            return;
        }
    }
};

/* It is indexed at run time, so it must stay among a kernel's __grid_constant__ arguments, and not be copied. */
struct Tail {
    PointwiseStep steps[KERNEL_OPS_MAX];
    int n_steps;
    float *result;

    /* The stages of `call` from `first` on. */
    Tail(const call *call, int first);

    /* Stores make(i) at base + i, for i = first, first + step and so on, at most ELEMENTS_PER_THREAD below `end`. */
    template <class Make>
    __device__ void store(uint32_t base, uint32_t first, uint32_t step, uint32_t end, const Make &make) const
    {
        uint32_t at[ELEMENTS_PER_THREAD];
        float values[ELEMENTS_PER_THREAD];
#pragma unroll
        for (uint32_t n = 0; n < ELEMENTS_PER_THREAD; n++) {
            uint32_t i = first + n * step < end ? first + n * step : first; /* past the end, it repeats its first */
            at[n] = base + i;
            values[n] = make(i);
        }
#pragma unroll 1
        for (int i = 0; i < n_steps; i++)
            steps[i].apply(values, at);
#pragma unroll
        for (uint32_t n = 0; n < ELEMENTS_PER_THREAD; n++)
            result[at[n]] = values[n];
    }

    /* A warp's share of the row that starts at `base`. */
    template <class Make>
    __device__ void store_row(uint32_t base, uint32_t width, uint32_t lane, const Make &make) const
    {
        for (uint32_t first = lane; first < width; first += ELEMENTS_PER_THREAD * WARP)
            store(base, first, WARP, width, make);
    }
};

/* A gradient that a relu_gradient at the head of the call may still have to let through. */
struct Gated {
    const float *dy, *gate;

    explicit Gated(const call *call)
        : dy(floats(call->stages[0].in[0])), gate(stages(call) ? floats(call->stages[0].in[1]) : nullptr)
    {
    }

    /* How many stages it stands for: 0 or 1. */
    static int stages(const call *call)
    {
        return call_stage(call, "relu_gradient") == &call->stages[0];
    }

    __device__ float operator[](uint32_t at) const
    {
        float value = dy[at];
        return !gate || gate[at] > 0 ? value : 0;
    }
};

template <class Make>
__global__ void __launch_bounds__(THREADS) produce_kernel(uint32_t count, const __grid_constant__ Tail tail, Make make)
{
    uint32_t first = blockIdx.x * THREADS * ELEMENTS_PER_THREAD + threadIdx.x;
    if (first < count)
        tail.store(0, first, THREADS, count, make);
}

/* Fills the call's result with make(place), put through its stages from `first` on. */
template <class Make> void produce(card *card, const call *call, int first, const Make &make)
{
    uint32_t count = count_of(call_last(call)->out[0]);
    launch(card, produce_kernel<Make>, blocks_for(count, THREADS * ELEMENTS_PER_THREAD), THREADS, count,
           Tail(call, first), make);
}
