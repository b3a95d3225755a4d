#include "ops/dropout.h"

static void reference(const struct operands *operands)
{
    const struct dropout_attributes *attributes = operands->attributes;
    const float *x = operands->in[0].data;
    float *y = operands->out[0].data;
    uint64_t key = dropout_step_key(attributes, *(const int64_t *)operands->in[1].data);
    for (int64_t i = 0; i < tensor_count(&operands->out[0]); i++) {
        uint32_t bits = (uint32_t)i;
        DROPOUT_HASH(bits, key);
        y[i] = bits < attributes->threshold ? 0 : x[i] * attributes->scale;
    }
}

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    struct node *back = graph_node(graph, node->op, node->name, node->attributes, VALUES(dy, node->in[1]));
    dx[0] = graph_result_like(graph, back, dy);
}

static const struct op op_dropout = { .name = "dropout", .reference = reference, .gradient = gradient };

static struct err *build(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    double rate = layer->settings[0];
    *y = x;
    if (!layer->step || rate == 0)
        return NULL;
    struct dropout_attributes *attributes = ARENA_NEW(graph->arena, struct dropout_attributes, 1);
    *attributes = (struct dropout_attributes){
        .key = random_key(layer->seed, layer->name),
        .threshold = (uint32_t)(rate * 0x1p32),
        .scale = (float)(1 / (1 - rate)),
    };
    *y = graph_result_like(graph, graph_node(graph, &op_dropout, layer->name, attributes, VALUES(x, layer->step)), x);
    return NULL;
}

const struct layer_type layer_dropout = {
    .form = { .name = "dropout", .example = "dropout: 0.5", .settings = { { "rate", 0, 0.99, .required = true } } },
    .build = build,
};
