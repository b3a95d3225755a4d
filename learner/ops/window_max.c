#include "ops/window_max.h"

#include <string.h>

struct span {
    int64_t first, end;
};

static struct span span_of(const struct window_attributes *window, int axis, int64_t place, int64_t length)
{
    int64_t first = place * window->stride[axis] - window->padding[axis];
    return (struct span){ MAX(first, 0), MIN(first + window->size[axis], length) };
}

static void challenge(float *best, int32_t *winners, const float *image, int32_t pixel, int64_t channels)
{
    for (int64_t c = 0; c < channels; c++) {
        float value = image[pixel * channels + c];
        winners[c] += (value > best[c]) * (pixel - winners[c]);
        best[c] = value > best[c] ? value : best[c];
    }
}

static void forward_reference(const struct operands *operands)
{
    const int64_t *from = operands->in[0].shape.dims, *to = operands->out[0].shape.dims, channels = to[3];
    float *y = operands->out[0].data;
    int32_t *winners = operands->out[1].data;
    for (int64_t at = 0; at < to[0] * to[1] * to[2]; at++, y += channels, winners += channels) {
        const float *image = (const float *)operands->in[0].data + at / to[2] / to[1] * from[1] * from[2] * channels;
        struct span rows = span_of(operands->attributes, 0, at / to[2] % to[1], from[1]);
        struct span columns = span_of(operands->attributes, 1, at % to[2], from[2]);
        for (int64_t c = 0; c < channels; c++) {
            winners[c] = (int32_t)(rows.first * from[2] + columns.first);
            y[c] = image[winners[c] * channels + c];
        }
        for (int64_t row = rows.first; row < rows.end; row++)
            for (int64_t column = columns.first; column < columns.end; column++)
                challenge(y, winners, image, (int32_t)(row * from[2] + column), channels);
    }
}

static void gradient_reference(const struct operands *operands)
{
    const int64_t *from = operands->in[0].shape.dims, *to = operands->out[0].shape.dims, channels = to[3];
    const float *dy = operands->in[0].data;
    const int32_t *winners = operands->in[1].data;
    float *dx = memset(operands->out[0].data, 0, tensor_bytes(&operands->out[0]));
    for (int64_t image = 0; image < to[0]; image++, dx += to[1] * to[2] * channels)
        for (int64_t pixel = 0; pixel < from[1] * from[2]; pixel++)
            for (int64_t c = 0; c < channels; c++)
                dx[*winners++ * channels + c] += *dy++;
}

static const struct op op_gradient = { .name = "window_max_gradient", .reference = gradient_reference };

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    struct node *back = graph_node(graph, &op_gradient, node->name, node->attributes, VALUES(dy, node->out[1]));
    dx[0] = graph_result_like(graph, back, node->in[0]);
}

static const struct op op_window_max = { .name = "window_max", .reference = forward_reference, .gradient = gradient };

struct value *window_max_apply(struct graph *graph, const char *name, struct value *x, struct window_attributes window,
                               int64_t height, int64_t width)
{
    struct shape shape = SHAPE(x->tensor.shape.dims[0], height, width, shape_last(&x->tensor.shape));
    const void *kept = arena_copy(graph->arena, &window, sizeof window);
    struct node *node = graph_node(graph, &op_window_max, name, kept, VALUES(x));
    struct value *y = graph_result(graph, node, DTYPE_F32, shape);
    graph_result(graph, node, DTYPE_I32, shape);
    return y;
}
