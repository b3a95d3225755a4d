/* Attention as batched products, with a batch for each head of each sample, and a pass over the rows between them. */
#include "cuda/kernels/rows.cuh"
#include "cuda/kernels/tile.cuh"

extern "C" {
#include "ops/attention.h"
}

/* A matrix for each head, with a line for each position. */
struct Heads {
    float *data;
    Divisor heads;
    uint32_t sample_stride, head_stride, stride;

    __device__ Place place(uint32_t batch, uint32_t position, uint32_t along) const
    {
        return { batch / heads * sample_stride + batch % heads * head_stride + position * stride + along, true };
    }
};

template <bool LINES_RUN_IN_DEPTH> struct Factor : Heads {
    static constexpr bool ALONG_DEPTH = LINES_RUN_IN_DEPTH;
};

struct ToHeads : Heads {
    static constexpr bool SUMS_COLUMNS = false;
    float scale;

    __device__ void store(Cell cell, float sum) const
    {
        data[place(cell.batch, cell.row, cell.column).offset] = sum * scale;
    }
};

struct Attention {
    uint32_t batches, heads, length, size;
    bool causal;
    float scale;

    explicit Attention(const attention_attributes &n)
        : batches((uint32_t)(n.samples * n.heads)), heads((uint32_t)n.heads), length((uint32_t)n.length),
          size((uint32_t)n.head_size), causal(n.causal), scale(1 / sqrtf((float)n.head_size))
    {
    }

    /* Part `part` of a tensor that has `parts` vectors for each position. */
    Heads vectors(const tensor &of, uint32_t part = 0, uint32_t parts = 1) const
    {
        uint32_t width = heads * size;
        return { floats(of) + part * width, heads, length * parts * width, size, parts * width };
    }

    Heads squares(void *data) const
    {
        return { static_cast<float *>(data), 1, length * length, 0, length };
    }

    /* to = factor * a b' */
    void compare(card *card, const Heads &to, float factor, const Heads &a, const Heads &b) const
    {
        multiply(card, WideTile(),
                 { batches, length, length, size, size % 4 == 0, causal ? Triangle::LOWER_RESULT : Triangle::NONE },
                 Factor<true>{ a }, Factor<true>{ b }, ToHeads{ to, factor });
    }

    /* to = square vectors, or square' vectors if it is turned */
    template <bool TURNED> void mix(card *card, const Heads &to, const Heads &square, const Heads &vectors) const
    {
        Products n = { batches, length, size, length, size % 4 == 0 && length % 4 == 0 };
        n.triangle = !causal ? Triangle::NONE : TURNED ? Triangle::UPPER_LEFT : Triangle::LOWER_LEFT;
        multiply(card, MiddleTile(), n, Factor<!TURNED>{ square }, Factor<false>{ vectors }, ToHeads{ to, 1 });
    }

    __device__ uint32_t keys_seen(uint32_t row) const
    {
        return causal ? row % length + 1 : length;
    }
};

enum Part { QUERIES, KEYS, VALUES, PARTS };

void cuda_attention(card *card, const call *call)
{
    const tensor &qkv = call->stages[0].in[0], *out = call->stages[0].out;
    Attention n(attributes_of<attention_attributes>(call->stages[0]));
    Heads weights = n.squares(out[1].data);
    n.compare(card, weights, n.scale, n.vectors(qkv, QUERIES, PARTS), n.vectors(qkv, KEYS, PARTS));
    each_row(card, n.batches * n.length, [=] __device__(uint32_t row, uint32_t lane) {
        float *scores = weights.data + row * n.length;
        uint32_t seen = n.keys_seen(row);
        Softmax softmax(scores, seen, lane);
        for (uint32_t key = lane; key < n.length; key += WARP)
            scores[key] = key < seen ? softmax.of(scores[key]) : 0;
    });
    n.mix<false>(card, n.vectors(out[0]), weights, n.vectors(qkv, VALUES, PARTS));
}

size_t cuda_attention_gradient_workspace(const device *, const call *call)
{
    return tensor_bytes(&call->stages[0].in[2]);
}

void cuda_attention_gradient(card *card, const call *call)
{
    const tensor *in = call->stages[0].in, &qkv = in[1], &dqkv = call->stages[0].out[0];
    Attention n(attributes_of<attention_attributes>(call->stages[0]));
    Heads dy = n.vectors(in[0]), weights = n.squares(in[2].data), dscores = n.squares(call->workspace);
    n.compare(card, dscores, n.scale, dy, n.vectors(qkv, VALUES, PARTS));
    each_row(card, n.batches * n.length, [=] __device__(uint32_t row, uint32_t lane) {
        const float *weight = weights.data + row * n.length;
        float *slope = dscores.data + row * n.length, mean = 0;
        uint32_t seen = n.keys_seen(row);
        for (uint32_t key = lane; key < seen; key += WARP)
            mean += weight[key] * slope[key];
        mean = warp_sum(mean);
        for (uint32_t key = lane; key < n.length; key += WARP)
            slope[key] = key < seen ? weight[key] * (slope[key] - mean) : 0;
    });
    n.mix<false>(card, n.vectors(dqkv, QUERIES, PARTS), dscores, n.vectors(qkv, KEYS, PARTS));
    n.mix<true>(card, n.vectors(dqkv, KEYS, PARTS), dscores, n.vectors(qkv, QUERIES, PARTS));
    n.mix<true>(card, n.vectors(dqkv, VALUES, PARTS), weights, dy);
}
