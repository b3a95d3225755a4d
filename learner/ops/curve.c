#include "ops/curve.h"

static void forward_reference(const struct operands *operands)
{
    const struct curve curve = *(const struct curve *)operands->attributes;
    const float *x = operands->in[0].data;
    float *y = operands->out[0].data;
    for (int64_t i = 0, count = tensor_count(&operands->out[0]); i < count; i++)
        y[i] = curve_at(curve, x[i]);
}

static void gradient_reference(const struct operands *operands)
{
    const struct curve curve = *(const struct curve *)operands->attributes;
    const float *dy = operands->in[0].data, *x = operands->in[1].data;
    float *dx = operands->out[0].data;
    for (int64_t i = 0, count = tensor_count(&operands->out[0]); i < count; i++)
        dx[i] = dy[i] * curve_slope(curve, x[i]);
}

static void keep_in_domain(const struct operands *operands)
{
    enum curve_kind kind = ((const struct curve *)operands->attributes)->kind;
    const struct tensor *x = &operands->in[operands->n_in - 1];
    for (int64_t i = 0; (kind == CURVE_POWER || kind == CURVE_LOG) && i < tensor_count(x); i++)
        ((float *)x->data)[i] = fabsf(((float *)x->data)[i]) + 0.5f;
}

static const struct op op_gradient = {
    .name = "curve_gradient",
    .reference = gradient_reference,
    .make_lawful = keep_in_domain,
};

/* A line's slope does not depend on x, which then need not be kept. */
static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    const struct curve *curve = node->attributes;
    if (curve->kind == CURVE_LINE)
        dx[0] = curve_apply(graph, node->name, dy, (struct curve){ CURVE_LINE, curve->a, 0 });
    else
        dx[0] =
            graph_result_like(graph, graph_node(graph, &op_gradient, node->name, curve, VALUES(dy, node->in[0])), dy);
}

const struct op op_curve = {
    .name = "curve",
    .reference = forward_reference,
    .gradient = gradient,
    .make_lawful = keep_in_domain,
};

struct value *curve_apply(struct graph *graph, const char *name, struct value *x, struct curve curve)
{
    const void *kept = arena_copy(graph->arena, &curve, sizeof curve);
    return graph_result_like(graph, graph_node(graph, &op_curve, name, kept, VALUES(x)), x);
}
