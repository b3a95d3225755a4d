#include "ops/add.h"

#include <assert.h>

#include "ops/export.h"

static void reference(const struct operands *operands)
{
    const float *a = operands->in[0].data, *b = operands->in[1].data;
    float *sum = operands->out[0].data;
    for (int64_t i = 0; i < tensor_count(&operands->out[0]); i++)
        sum[i] = a[i] + b[i];
}

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    (void)graph, (void)node;
    dx[0] = dx[1] = dy;
}

static void to_onnx(struct exported *to, const struct node *node)
{
    export_pointwise(to, node, "Add");
}

static const struct op op_add = {
    .name = "add",
    .reference = reference,
    .gradient = gradient,
    .to_onnx = to_onnx,
};

struct value *add_build(struct graph *graph, const char *name, struct value *a, struct value *b)
{
    assert(shape_equal(&a->tensor.shape, &b->tensor.shape));
    return graph_result_like(graph, graph_node(graph, &op_add, name, NULL, VALUES(a, b)), a);
}

static struct err *build(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    *y = x;
    for (struct value *const *other = layer->others; *other; other++) {
        if (!shape_equal(&x->tensor.shape, &(*other)->tensor.shape))
            return err_new(ERR_INVALID,
                           "cannot add %s to %s; give both branches one shape, as a dense layer or a "
                           "conv of size 1 can",
                           sample_text(graph, *other), sample_text(graph, x));
        *y = add_build(graph, layer->name, *y, *other);
    }
    return NULL;
}

const struct layer_type layer_add = {
    .form = { .name = "add", .example = "add: NAME", .settings = { { "with", .required = true, .names = true } } },
    .build = build,
};
