#include "ops/max_pool.h"

#include <inttypes.h>
#include <string.h>

#include "ops/export.h"

/* The place in x of one cell of the window of y[at]. */
static int64_t source(const struct shape *x, int64_t size, int64_t at, int64_t cell)
{
    int64_t height = x->dims[1], width = x->dims[2], channels = x->dims[3];
    int64_t pixel = at / channels, line = pixel / (width / size), image = line / (height / size);
    int64_t row = line % (height / size) * size + cell / size, column = pixel % (width / size) * size + cell % size;
    return ((image * height + row) * width + column) * channels + at % channels;
}

static void forward_reference(const struct operands *operands)
{
    int64_t size = ((const struct max_pool_attributes *)operands->attributes)->size;
    const float *x = operands->in[0].data;
    float *y = operands->out[0].data;
    int32_t *winners = operands->out[1].data;
    for (int64_t at = 0; at < tensor_count(&operands->out[0]); at++)
        for (int32_t cell = 0; cell < size * size; cell++) {
            float value = x[source(&operands->in[0].shape, size, at, cell)];
            if (cell == 0 || value > y[at]) {
                y[at] = value;
                winners[at] = cell;
            }
        }
}

static void gradient_reference(const struct operands *operands)
{
    int64_t size = ((const struct max_pool_attributes *)operands->attributes)->size;
    const float *dy = operands->in[0].data;
    const int32_t *winners = operands->in[1].data;
    float *dx = memset(operands->out[0].data, 0, tensor_bytes(&operands->out[0]));
    for (int64_t at = 0; at < tensor_count(&operands->in[0]); at++)
        dx[source(&operands->out[0].shape, size, at, winners[at])] = dy[at];
}

static const struct op op_gradient = { .name = "max_pool_gradient", .reference = gradient_reference };

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    struct node *back = graph_node(graph, &op_gradient, node->name, node->attributes, VALUES(dy, node->out[1]));
    dx[0] = graph_result_like(graph, back, node->in[0]);
}

static void to_onnx(struct exported *to, const struct node *node)
{
    int64_t size = ((const struct max_pool_attributes *)node->attributes)->size;
    export_as(to, node, CHANNELS_FIRST, "MaxPool",
              ATTRIBUTES(INTS_OF("kernel_shape", size, size), INTS_OF("strides", size, size)));
}

const struct op op_max_pool = {
    .name = "max_pool",
    .reference = forward_reference,
    .gradient = gradient,
    .to_onnx = to_onnx,
};

struct err *pooled_shape(const char *layer, const struct value *x, int64_t size, struct shape *shape)
{
    TRY(require_image(layer, x));
    *shape = x->tensor.shape;
    if (size > MIN(shape->dims[1], shape->dims[2]))
        return err_new(ERR_INVALID,
                       "a size of %" PRId64 " does not fit its %" PRId64 "x%" PRId64 " input; use a "
                       "smaller size, or pool less often",
                       size, shape->dims[1], shape->dims[2]);
    shape->dims[1] /= size;
    shape->dims[2] /= size;
    return NULL;
}

static struct err *build(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    const struct max_pool_attributes *attributes = GRAPH_KEEP(graph, max_pool_attributes, (int64_t)layer->settings[0]);
    struct shape shape;
    TRY(pooled_shape("max_pool", x, attributes->size, &shape));
    struct node *node = graph_node(graph, &op_max_pool, layer->name, attributes, VALUES(x));
    *y = graph_result(graph, node, DTYPE_F32, shape);
    graph_result(graph, node, DTYPE_I32, shape);
    return NULL;
}

const struct layer_type layer_max_pool = {
    .form = {
        .name = "max_pool",
        .example = "max_pool: 2",
        .settings = { { "size", 1, MAX_POOL_SIZE_MAX, .fallback = 2, .whole = true } },
    },
    .build = build,
};
