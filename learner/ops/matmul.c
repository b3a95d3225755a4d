#include "ops/matmul.h"

static double dot(const struct matmul_attributes *n, const float *a, const float *b, int64_t row, int64_t column)
{
    double sum = 0;
    for (int64_t i = 0; i < n->depth; i++)
        sum += (double)a[n->a_turned ? i * n->rows + row : row * n->depth + i] *
               b[n->b_turned ? column * n->depth + i : i * n->columns + column];
    return sum;
}

static void reference(const struct operands *operands)
{
    const struct matmul_attributes *n = operands->attributes;
    const float *a = operands->in[0].data, *b = operands->in[1].data;
    float *y = operands->out[0].data;
    for (int64_t pair = 0; pair < n->count; pair++, a += n->rows * n->depth, b += n->depth * n->columns)
        for (int64_t row = 0; row < n->rows; row++)
            for (int64_t column = 0; column < n->columns; column++)
                *y++ = dot(n, a, b, row, column);
}

static double flops(const struct operands *operands)
{
    const struct matmul_attributes *n = operands->attributes;
    return 2.0 * (double)tensor_count(&operands->out[0]) * (double)n->depth;
}

/* Gives a b, or if it is to be `turned`, b' a'. */
static struct value *product_like(struct graph *graph, const char *name, struct value *a, struct value *b,
                                  struct matmul_attributes n, const struct value *like, bool turned)
{
    struct matmul_attributes reverse = { n.count, n.columns, n.rows, n.depth, !n.b_turned, !n.a_turned };
    return matmul_apply(graph, name, turned ? b : a, turned ? a : b, turned ? reverse : n, like->tensor.shape);
}

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    const struct matmul_attributes *n = node->attributes;
    struct matmul_attributes of_a = { n->count, n->rows, n->depth, n->columns, false, !n->b_turned };
    struct matmul_attributes of_b = { n->count, n->depth, n->columns, n->rows, !n->a_turned, false };
    struct value *a = node->in[0], *b = node->in[1];
    if (a->learns)
        dx[0] = product_like(graph, node->name, dy, b, of_a, a, n->a_turned);
    if (b->learns)
        dx[1] = product_like(graph, node->name, a, dy, of_b, b, n->b_turned);
}

static const struct op op_matmul = { .name = "matmul", .reference = reference, .gradient = gradient, .flops = flops };

struct value *matmul_apply(struct graph *graph, const char *name, struct value *a, struct value *b,
                           struct matmul_attributes sizes, struct shape shape)
{
    const void *kept = arena_copy(graph->arena, &sizes, sizeof sizes);
    return graph_result(graph, graph_node(graph, &op_matmul, name, kept, VALUES(a, b)), DTYPE_F32, shape);
}
