#include "cuda/kernels/pointwise.cuh"

#include <string.h>

static Pointwise pointwise_of(const node *node)
{
    static const struct {
        const char *name;
        Pointwise op;
    } ops[] = {
        { "add", Pointwise::ADD },         { "dropout", Pointwise::DROPOUT },
        { "gelu", Pointwise::GELU },       { "gelu_gradient", Pointwise::GELU_GRADIENT },
        { "relu", Pointwise::RELU },       { "relu_gradient", Pointwise::RELU_GRADIENT },
        { "sigmoid", Pointwise::SIGMOID }, { "sigmoid_gradient", Pointwise::SIGMOID_GRADIENT },
        { "tanh", Pointwise::TANH },       { "tanh_gradient", Pointwise::TANH_GRADIENT },
    };
    for (const auto &known : ops)
        if (strcmp(node->op->name, known.name) == 0)
            return known.op;
    return Pointwise::NONE;
}

Tail::Tail(const call *call, int first)
    : steps(), n_steps(call->n_stages - first), result(floats(call_last(call)->out[0]))
{
    for (int i = 0; i < n_steps; i++) {
        const operands &stage = call->stages[first + i];
        steps[i].op = pointwise_of(call->nodes[first + i]);
        steps[i].operand = stage.in[1].data;
        if (steps[i].op == Pointwise::DROPOUT)
            steps[i].dropout = attributes_of<dropout_attributes>(stage);
    }
}

bool cuda_ends_pointwise(const call *call)
{
    return pointwise_of(call->nodes[call->n_stages - 1]) != Pointwise::NONE;
}

/* Each element of `x`, plus that of `row` if there is one. */
struct PlusRow {
    const float *x, *row;
    Divisor length;

    __device__ float operator()(uint32_t at) const
    {
        return row ? x[at] + row[at % length] : x[at];
    }
};

void cuda_pointwise(card *card, const call *call)
{
    produce(card, call, 0, PlusRow{ floats(call->stages[0].in[0]), nullptr, 1 });
}

void cuda_finish_product(card *card, const call *call, const float *bias)
{
    const tensor &product = call_last(call)->out[0];
    produce(card, call, 1, PlusRow{ floats(product), bias, width_of(product) });
}

void cuda_positions(card *card, const call *call)
{
    const tensor *in = call->stages[0].in;
    produce(card, call, 1, PlusRow{ floats(in[0]), floats(in[1]), count_of(in[1]) });
}
