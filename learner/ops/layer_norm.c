#include "ops/layer_norm.h"

#include <math.h>

#include "ops/export.h"

static void forward_reference(const struct operands *operands)
{
    const float *x = operands->in[0].data, *weight = operands->in[1].data, *bias = operands->in[2].data;
    float *y = operands->out[0].data, *statistics = operands->out[1].data;
    float epsilon = ((const struct layer_norm_attributes *)operands->attributes)->epsilon;
    int64_t width = tensor_count(&operands->in[1]);
    for (int64_t row = 0; row < tensor_count(&operands->in[0]) / width; row++, x += width) {
        double mean = 0, squares = 0;
        for (int64_t i = 0; i < width; i++)
            mean += x[i];
        mean /= (double)width;
        for (int64_t i = 0; i < width; i++)
            squares += (x[i] - mean) * (x[i] - mean);
        double scale = 1 / sqrt(squares / (double)width + epsilon);
        for (int64_t i = 0; i < width; i++)
            *y++ = (x[i] - mean) * scale * weight[i] + bias[i];
        *statistics++ = mean;
        *statistics++ = scale;
    }
}

/* For the operands of either gradient. */
static double normalised(const struct operands *operands, int64_t row, int64_t i)
{
    const float *x = operands->in[1].data, *statistics = (const float *)operands->in[2].data + 2 * row;
    return ((double)x[row * shape_last(&operands->in[1].shape) + i] - statistics[0]) * statistics[1];
}

static void input_gradient_reference(const struct operands *operands)
{
    const float *dy = operands->in[0].data, *statistics = operands->in[2].data, *weight = operands->in[3].data;
    float *dx = operands->out[0].data;
    int64_t width = tensor_count(&operands->in[3]);
    for (int64_t row = 0; row < tensor_count(&operands->in[0]) / width; row++, dy += width) {
        double sum = 0, moment = 0;
        for (int64_t i = 0; i < width; i++) {
            sum += (double)dy[i] * weight[i];
            moment += (double)dy[i] * weight[i] * normalised(operands, row, i);
        }
        for (int64_t i = 0; i < width; i++)
            *dx++ = statistics[2 * row + 1] *
                    ((double)dy[i] * weight[i] - (sum + normalised(operands, row, i) * moment) / (double)width);
    }
}

static void weight_gradient_reference(const struct operands *operands)
{
    const float *dy = operands->in[0].data;
    float *dweight = operands->out[0].data, *dbias = operands->out[1].data;
    int64_t width = tensor_count(&operands->out[0]), rows = tensor_count(&operands->in[0]) / width;
    for (int64_t i = 0; i < width; i++) {
        double sum = 0, moment = 0;
        for (int64_t row = 0; row < rows; row++) {
            sum += dy[row * width + i];
            moment += dy[row * width + i] * normalised(operands, row, i);
        }
        dweight[i] = moment;
        dbias[i] = sum;
    }
}

static const struct op op_input_gradient = { .name = "layer_norm_input_gradient",
                                             .reference = input_gradient_reference };
static const struct op op_weight_gradient = { .name = "layer_norm_weight_gradient",
                                              .reference = weight_gradient_reference };

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    struct value *x = node->in[0], *weight = node->in[1], *statistics = node->out[1];
    if (x->learns)
        dx[0] = graph_result_like(
            graph, graph_node(graph, &op_input_gradient, node->name, NULL, VALUES(dy, x, statistics, weight)), x);
    if (!weight->learns && !node->in[2]->learns)
        return;
    struct node *back = graph_node(graph, &op_weight_gradient, node->name, NULL, VALUES(dy, x, statistics));
    dx[1] = graph_result_like(graph, back, weight);
    dx[2] = graph_result_like(graph, back, weight);
}

static void to_onnx(struct exported *to, const struct node *node)
{
    const struct layer_norm_attributes *norm = node->attributes;
    export_as(to, node, CHANNELS_LAST, "LayerNormalization", ATTRIBUTES(FLOAT_OF("epsilon", norm->epsilon)));
}

static const struct op op_forward = {
    .name = "layer_norm",
    .reference = forward_reference,
    .gradient = gradient,
    .to_onnx = to_onnx,
};

struct value *layer_norm_apply(struct graph *graph, const char *name, struct value *x, struct value *weight,
                               struct value *bias, float epsilon)
{
    const void *norm = GRAPH_KEEP(graph, layer_norm_attributes, epsilon);
    struct node *node = graph_node(graph, &op_forward, name, norm, VALUES(x, weight, bias));
    struct value *y = graph_result_like(graph, node, x);
    graph_result(graph, node, DTYPE_F32, SHAPE(tensor_count(&x->tensor) / shape_last(&x->tensor.shape), 2));
    return y;
}

static struct err *build(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    int64_t width = shape_last(&x->tensor.shape);
    struct value *weight = graph_parameter(graph, layer->name, "weight", SHAPE(width), 0);
    struct value *bias = graph_parameter(graph, layer->name, "bias", SHAPE(width), 0);
    weight->mean = 1;
    *y = layer_norm_apply(graph, layer->name, x, weight, bias, layer->settings[0]);
    return NULL;
}

const struct layer_type layer_layer_norm = {
    .form = {
        .name = "layer_norm",
        .example = "layer_norm: {epsilon: 1e-5}",
        .settings = { { "epsilon", 1e-12, 1, .fallback = 1e-5 } },
    },
    .build = build,
};
