#include "ops/concatenate.h"

#include <string.h>

#include "ops/export.h"

static void copy_rows(float *to, int64_t to_stride, const float *from, int64_t from_stride, const struct tensor *part)
{
    int64_t width = shape_last(&part->shape);
    for (int64_t row = 0; row < tensor_count(part) / width; row++)
        memcpy(to + row * to_stride, from + row * from_stride, width * sizeof *to);
}

static void forward_reference(const struct operands *operands)
{
    float *y = operands->out[0].data;
    for (const struct tensor *part = operands->in; part < operands->in + operands->n_in; part++) {
        copy_rows(y, shape_last(&operands->out[0].shape), part->data, shape_last(&part->shape), part);
        y += shape_last(&part->shape);
    }
}

static void slice_reference(const struct operands *operands)
{
    const struct tensor *x = &operands->in[0], *y = &operands->out[0];
    int64_t first = ((const struct slice_attributes *)operands->attributes)->first;
    copy_rows(y->data, shape_last(&y->shape), (const float *)x->data + first, shape_last(&x->shape), y);
}

static const struct op op_slice = { .name = "slice", .reference = slice_reference };

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    struct slice_attributes *slices = ARENA_NEW(graph->arena, struct slice_attributes, 2);
    slices[1].first = shape_last(&node->in[0]->tensor.shape);
    for (int i = 0; i < 2; i++)
        if (node->in[i]->learns)
            dx[i] =
                graph_result_like(graph, graph_node(graph, &op_slice, node->name, &slices[i], VALUES(dy)), node->in[i]);
}

static void to_onnx(struct exported *to, const struct node *node)
{
    enum export_layout layout = export_usual(node->out[0]);
    export_as(to, node, layout, "Concat", ATTRIBUTES(INT_OF("axis", layout == CHANNELS_FIRST ? 1 : -1)));
}

static const struct op op_forward = {
    .name = "concatenate",
    .reference = forward_reference,
    .gradient = gradient,
    .to_onnx = to_onnx,
};

struct value *concatenate_apply(struct graph *graph, const char *name, struct value *a, struct value *b)
{
    struct shape shape = a->tensor.shape;
    shape.dims[shape.rank - 1] += shape_last(&b->tensor.shape);
    return graph_result(graph, graph_node(graph, &op_forward, name, NULL, VALUES(a, b)), DTYPE_F32, shape);
}

static struct err *build(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    *y = x;
    for (struct value *const *other = layer->others; *other; other++) {
        struct shape shape = (*y)->tensor.shape;
        shape.dims[shape.rank - 1] = shape_last(&(*other)->tensor.shape);
        if (!shape_equal(&shape, &(*other)->tensor.shape))
            return err_new(ERR_INVALID, "cannot join %s to %s, since only their last axes may differ; `flatten` both",
                           sample_text(graph, *other), sample_text(graph, x));
        *y = concatenate_apply(graph, layer->name, *y, *other);
    }
    return NULL;
}

const struct layer_type layer_concatenate = {
    .form = {
        .name = "concatenate",
        .example = "concatenate: [NAME, NAME]",
        .settings = { { "with", .required = true, .names = true } },
    },
    .build = build,
};
