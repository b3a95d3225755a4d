#include "ops/flatten.h"

#include "ops/export.h"

static void reference(const struct operands *operands)
{
    const struct transpose_attributes *n = operands->attributes;
    const float *x = operands->in[0].data;
    float *y = operands->out[0].data;
    for (int64_t sample = 0; sample < operands->in[0].shape.dims[0]; sample++, x += n->rows * n->columns)
        for (int64_t column = 0; column < n->columns; column++)
            for (int64_t row = 0; row < n->rows; row++)
                *y++ = x[row * n->columns + column];
}

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    const struct transpose_attributes *forth = node->attributes;
    const void *back = GRAPH_KEEP(graph, transpose_attributes, forth->columns, forth->rows);
    dx[0] = graph_result_like(graph, graph_node(graph, node->op, node->name, back, VALUES(dy)), node->in[0]);
}

static void to_onnx(struct exported *to, const struct node *node)
{
    export_as(to, node, export_usual(node->in[0]), "Flatten", NULL);
}

static const struct op op_transpose = {
    .name = "transpose",
    .reference = reference,
    .gradient = gradient,
    .to_onnx = to_onnx,
};

static struct err *build(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    const struct shape *shape = &x->tensor.shape;
    *y = x;
    if (shape->rank == 2)
        return NULL;
    int64_t length = shape_count(shape) / shape->dims[0], columns = shape->rank == RANK_IMAGES ? shape_last(shape) : 1;
    const void *attributes = GRAPH_KEEP(graph, transpose_attributes, length / columns, columns);
    struct node *node = graph_node(graph, &op_transpose, layer->name, attributes, VALUES(x));
    *y = graph_result(graph, node, DTYPE_F32, SHAPE(shape->dims[0], length));
    return NULL;
}

const struct layer_type layer_flatten = { .form = { .name = "flatten", .example = "flatten" }, .build = build };
