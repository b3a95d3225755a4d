#include "ops/relu.h"

#include "ops/export.h"

static void forward_reference(const struct operands *operands)
{
    const float *x = operands->in[0].data;
    float *y = operands->out[0].data;
    for (int64_t i = 0; i < tensor_count(&operands->out[0]); i++)
        y[i] = x[i] < 0 ? 0 : x[i];
}

static void gradient_reference(const struct operands *operands)
{
    const float *dy = operands->in[0].data, *y = operands->in[1].data;
    float *dx = operands->out[0].data;
    for (int64_t i = 0; i < tensor_count(&operands->out[0]); i++)
        dx[i] = y[i] > 0 ? dy[i] : 0;
}

static const struct op op_gradient = { .name = "relu_gradient", .reference = gradient_reference };

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    dx[0] = graph_result_like(graph, graph_node(graph, &op_gradient, node->name, NULL, VALUES(dy, node->out[0])), dy);
}

static void to_onnx(struct exported *to, const struct node *node)
{
    export_pointwise(to, node, "Relu");
}

const struct op op_relu = {
    .name = "relu",
    .reference = forward_reference,
    .gradient = gradient,
    .to_onnx = to_onnx,
};

static struct err *build(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    *y = graph_result_like(graph, graph_node(graph, &op_relu, layer->name, NULL, VALUES(x)), x);
    return NULL;
}

const struct layer_type layer_relu = { .form = { .name = "relu", .example = "relu" }, .build = build };
