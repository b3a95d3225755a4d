#include "ops/softmax.h"

#include <math.h>

static float highest_of(const float *row, int64_t width)
{
    float top = row[0];
    for (int64_t i = 1; i < width; i++)
        top = MAX(top, row[i]);
    return top;
}

static void forward_reference(const struct operands *operands)
{
    const float *x = operands->in[0].data, scale = ((const struct softmax_attributes *)operands->attributes)->scale;
    float *y = operands->out[0].data;
    int64_t width = shape_last(&operands->in[0].shape);
    for (int64_t row = 0; row < tensor_count(&operands->in[0]) / width; row++, x += width) {
        double top = highest_of(x, width), sum = 0;
        for (int64_t i = 0; i < width; i++)
            sum += exp(scale * (x[i] - top));
        for (int64_t i = 0; i < width; i++)
            *y++ = exp(scale * (x[i] - top)) / sum;
    }
}

static void gradient_reference(const struct operands *operands)
{
    const float *dy = operands->in[0].data, *y = operands->in[1].data;
    float *dx = operands->out[0].data, scale = ((const struct softmax_attributes *)operands->attributes)->scale;
    int64_t width = shape_last(&operands->in[1].shape);
    for (int64_t row = 0; row < tensor_count(&operands->in[1]) / width; row++, dy += width, y += width) {
        double mean = 0;
        for (int64_t i = 0; i < width; i++)
            mean += (double)y[i] * dy[i];
        for (int64_t i = 0; i < width; i++)
            *dx++ = scale * y[i] * (dy[i] - mean);
    }
}

static void highest_reference(const struct operands *operands)
{
    const float *x = operands->in[0].data;
    float *y = operands->out[0].data;
    int64_t width = shape_last(&operands->in[0].shape);
    for (int64_t row = 0; row < tensor_count(&operands->out[0]); row++)
        y[row] = highest_of(x + row * width, width);
}

static const struct op op_gradient = { .name = "softmax_gradient", .reference = gradient_reference };

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    struct node *back = graph_node(graph, &op_gradient, node->name, node->attributes, VALUES(dy, node->out[0]));
    dx[0] = graph_result_like(graph, back, dy);
}

static const struct op op_softmax = { .name = "softmax", .reference = forward_reference, .gradient = gradient };
static const struct op op_highest = { .name = "highest", .reference = highest_reference };

struct value *softmax_apply(struct graph *graph, const char *name, struct value *x, float scale)
{
    const void *attributes = GRAPH_KEEP(graph, softmax_attributes, scale);
    return graph_result_like(graph, graph_node(graph, &op_softmax, name, attributes, VALUES(x)), x);
}

struct value *highest_apply(struct graph *graph, const char *name, struct value *x)
{
    struct shape shape = x->tensor.shape;
    shape.dims[shape.rank - 1] = 1;
    return graph_result(graph, graph_node(graph, &op_highest, name, NULL, VALUES(x)), DTYPE_F32, shape);
}
