#include "ops/add.h"

#include <assert.h>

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

static const struct op op_add = { .name = "add", .reference = reference, .gradient = gradient };

struct value *add_build(struct graph *graph, const char *name, struct value *a, struct value *b)
{
    assert(shape_equal(&a->tensor.shape, &b->tensor.shape));
    return graph_result_like(graph, graph_node(graph, &op_add, name, NULL, VALUES(a, b)), a);
}
