#include "ops/activations.h"

#include <math.h>

#include "ops/export.h"

/* The attributes of both nodes. */
struct activation {
    struct op forward, backward;
    double (*function)(double x);
    double (*slope)(double at);
    bool slope_at_x;
};

static void forward_reference(const struct operands *operands)
{
    const struct activation *activation = operands->attributes;
    const float *x = operands->in[0].data;
    float *y = operands->out[0].data;
    for (int64_t i = 0; i < tensor_count(&operands->out[0]); i++)
        y[i] = activation->function(x[i]);
}

static void gradient_reference(const struct operands *operands)
{
    const struct activation *activation = operands->attributes;
    const float *dy = operands->in[0].data, *at = operands->in[1].data;
    float *dx = operands->out[0].data;
    for (int64_t i = 0; i < tensor_count(&operands->out[0]); i++)
        dx[i] = dy[i] * activation->slope(at[i]);
}

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    const struct activation *activation = node->attributes;
    struct value *at = activation->slope_at_x ? node->in[0] : node->out[0];
    dx[0] =
        graph_result_like(graph, graph_node(graph, &activation->backward, node->name, activation, VALUES(dy, at)), dy);
}

static double normal_below(double x)
{
    return erfc(-x * M_SQRT1_2) / 2;
}

static double gelu(double x)
{
    return x * normal_below(x);
}

static double gelu_slope(double x)
{
    return normal_below(x) + x * exp(-x * x / 2) / sqrt(2 * M_PI);
}

static const char *with_number(struct exported *to, const char *type, const char *x, float number)
{
    return export_node(to, type, TENSORS(x, export_constant(to, FLOAT_OF("number", number))), NULL);
}

/* Written as PyTorch exports it, which runtimes know and fuse. */
static void gelu_to_onnx(struct exported *to, const struct node *node)
{
    enum export_layout layout = export_usual(node->in[0]);
    const char *x = export_get(to, node->in[0], layout);
    const char *y = export_node(to, "Erf", TENSORS(with_number(to, "Div", x, M_SQRT2)), NULL);
    y = export_node(to, "Mul", TENSORS(x, with_number(to, "Add", y, 1)), NULL);
    export_result(to, node, layout, with_number(to, "Mul", y, 0.5f));
}

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static double sigmoid_slope(double y)
{
    return y * (1 - y);
}

static void sigmoid_to_onnx(struct exported *to, const struct node *node)
{
    export_pointwise(to, node, "Sigmoid");
}

static double tanh_slope(double y)
{
    return 1 - y * y;
}

static void tanh_to_onnx(struct exported *to, const struct node *node)
{
    export_pointwise(to, node, "Tanh");
}

#define ACTIVATION(word, at_x) \
    static struct err *word##_build(struct graph *graph, const struct layer *layer, struct value *x, struct value **y) \
    { \
        static const struct activation it = { \
            .forward = { .name = #word, \
                         .reference = forward_reference, \
                         .gradient = gradient, \
                         .to_onnx = word##_to_onnx }, \
            .backward = { .name = #word "_gradient", .reference = gradient_reference }, \
            .function = (word), \
            .slope = word##_slope, \
            .slope_at_x = (at_x), \
        }; \
        *y = graph_result_like(graph, graph_node(graph, &it.forward, layer->name, &it, VALUES(x)), x); \
        return NULL; \
    } \
    const struct layer_type layer_##word = { .form = { .name = #word, .example = #word }, .build = word##_build }

ACTIVATION(gelu, true);
ACTIVATION(sigmoid, false);
ACTIVATION(tanh, false);
