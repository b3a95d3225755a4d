#include "ops/multiply.h"

static void reference(const struct operands *operands)
{
    const float *a = operands->in[0].data, *b = operands->in[1].data;
    float *product = operands->out[0].data;
    for (int64_t i = 0, count = tensor_count(&operands->out[0]); i < count; i++)
        product[i] = a[i] * b[i];
}

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    for (int i = 0; i < 2; i++)
        if (node->in[i]->learns)
            dx[i] = multiply_apply(graph, node->name, dy, node->in[!i]);
}

static const struct op op_multiply = { .name = "multiply", .reference = reference, .gradient = gradient };

struct value *multiply_apply(struct graph *graph, const char *name, struct value *a, struct value *b)
{
    return graph_result_like(graph, graph_node(graph, &op_multiply, name, NULL, VALUES(a, b)), a);
}
