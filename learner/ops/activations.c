#include "ops/activations.h"

#include <math.h>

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

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static double sigmoid_slope(double y)
{
    return y * (1 - y);
}

static double tanh_slope(double y)
{
    return 1 - y * y;
}

#define ACTIVATION(word, at_x) \
    static struct err *word##_build(struct graph *graph, const struct layer *layer, struct value *x, struct value **y) \
    { \
        static const struct activation it = { \
            .forward = { .name = #word, .reference = forward_reference, .gradient = gradient }, \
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
