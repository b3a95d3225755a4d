#include "ops/avg_pool.h"

#include <string.h>

#include "ops/export.h"
#include "ops/max_pool.h"

enum global_mode { GLOBAL_MEAN, GLOBAL_SUM };

/* The pixel of y to which a pixel of x belongs, or -1 if it is left over. */
static int64_t target(const struct avg_pool_attributes *n, int64_t pixel)
{
    int64_t height = n->height / n->window_height, width = n->width / n->window_width;
    int64_t row = pixel / n->width % n->height / n->window_height, column = pixel % n->width / n->window_width;
    return row < height && column < width ? (pixel / n->width / n->height * height + row) * width + column : -1;
}

static void forward_reference(const struct operands *operands)
{
    const struct avg_pool_attributes *n = operands->attributes;
    const float *x = operands->in[0].data;
    float *y = memset(operands->out[0].data, 0, tensor_bytes(&operands->out[0]));
    for (int64_t pixel = 0; pixel < tensor_count(&operands->in[0]) / n->channels; pixel++, x += n->channels)
        for (int64_t c = 0, to = target(n, pixel); to >= 0 && c < n->channels; c++)
            y[to * n->channels + c] += x[c];
    for (int64_t i = 0; i < tensor_count(&operands->out[0]); i++)
        y[i] *= n->scale;
}

static void gradient_reference(const struct operands *operands)
{
    const struct avg_pool_attributes *n = operands->attributes;
    const float *dy = operands->in[0].data;
    float *dx = operands->out[0].data;
    for (int64_t pixel = 0; pixel < tensor_count(&operands->out[0]) / n->channels; pixel++)
        for (int64_t c = 0, from = target(n, pixel); c < n->channels; c++)
            *dx++ = from < 0 ? 0 : dy[from * n->channels + c] * n->scale;
}

static const struct op op_gradient = { .name = "avg_pool_gradient", .reference = gradient_reference };

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    struct node *back = graph_node(graph, &op_gradient, node->name, node->attributes, VALUES(dy));
    dx[0] = graph_result_like(graph, back, node->in[0]);
}

static void to_onnx(struct exported *to, const struct node *node)
{
    const struct avg_pool_attributes *n = node->attributes;
    if (node->out[0]->tensor.shape.rank == RANK_IMAGES) {
        int64_t size = n->window_height;
        export_as(to, node, CHANNELS_FIRST, "AveragePool",
                  ATTRIBUTES(INTS_OF("kernel_shape", size, size), INTS_OF("strides", size, size)));
        return;
    }
    const char *y = export_node(to, "GlobalAveragePool", TENSORS(export_get(to, node->in[0], CHANNELS_FIRST)), NULL);
    y = export_node(to, "Flatten", TENSORS(y), NULL);
    if (n->scale == 1)
        y = export_node(to, "Mul", TENSORS(y, export_constant(to, FLOAT_OF("cells", (float)n->height))), NULL);
    export_result(to, node, CHANNELS_FIRST, y);
}

static const struct op op_avg_pool = {
    .name = "avg_pool",
    .reference = forward_reference,
    .gradient = gradient,
    .to_onnx = to_onnx,
};

static struct err *build(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    int64_t size = (int64_t)layer->settings[0];
    const int64_t *dims = x->tensor.shape.dims;
    struct shape shape;
    TRY(pooled_shape("avg_pool", x, size, &shape));
    const void *attributes =
        GRAPH_KEEP(graph, avg_pool_attributes, dims[1], dims[2], dims[3], size, size, 1.f / (float)(size * size));
    *y = graph_result(graph, graph_node(graph, &op_avg_pool, layer->name, attributes, VALUES(x)), DTYPE_F32, shape);
    return NULL;
}

const struct layer_type layer_avg_pool = {
    .form = {
        .name = "avg_pool",
        .example = "avg_pool: 2",
        .settings = { { "size", 1, MAX_POOL_SIZE_MAX, .fallback = 2, .whole = true } },
    },
    .build = build,
};

struct value *global_pool_apply(struct graph *graph, const char *name, struct value *x, float scale)
{
    const struct shape *shape = &x->tensor.shape;
    int64_t samples = shape->dims[0], channels = shape_last(shape), cells = shape_count(shape) / samples / channels;
    const void *attributes = GRAPH_KEEP(graph, avg_pool_attributes, cells, 1, channels, cells, 1, scale);
    return graph_result(graph, graph_node(graph, &op_avg_pool, name, attributes, VALUES(x)), DTYPE_F32,
                        SHAPE(samples, channels));
}

static struct err *build_global(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    const struct shape *shape = &x->tensor.shape;
    if (shape->rank < RANK_SEQUENCES)
        return err_new(ERR_INVALID, "global_pool needs an image or a sequence, but its input is flat; leave it out");
    int64_t cells = shape_count(shape) / shape->dims[0] / shape_last(shape);
    *y = global_pool_apply(graph, layer->name, x, layer->settings[0] == GLOBAL_SUM ? 1 : 1 / (float)cells);
    return NULL;
}

static const char *const modes[] = { [GLOBAL_MEAN] = "mean", [GLOBAL_SUM] = "sum", NULL };

const struct layer_type layer_global_pool = {
    .form = {
        .name = "global_pool",
        .example = "global_pool: mean",
        .settings = { { "mode", .fallback = GLOBAL_MEAN, .choices = modes } },
    },
    .build = build_global,
};
