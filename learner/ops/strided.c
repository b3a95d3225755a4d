#include "ops/strided.h"

#include <string.h>

static int64_t place_of(const struct strided_attributes *places, int64_t element)
{
    int64_t place = places->first;
    for (int axis = places->rank - 1; axis >= 0; element /= places->axes[axis--].count)
        place += element % places->axes[axis].count * places->axes[axis].step;
    return place;
}

static void spread_reference(const struct operands *operands)
{
    const float *x = operands->in[0].data;
    float *y = operands->out[0].data;
    for (int64_t i = 0; i < tensor_count(&operands->out[0]); i++)
        y[i] = x[place_of(operands->attributes, i)];
}

static void collect_reference(const struct operands *operands)
{
    const float *y = operands->in[0].data;
    float *x = memset(operands->out[0].data, 0, tensor_bytes(&operands->out[0]));
    for (int64_t i = 0; i < tensor_count(&operands->in[0]); i++)
        x[place_of(operands->attributes, i)] += y[i];
}

static void spread_gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    dx[0] = collect_apply(graph, node->name, dy, node->attributes, node->in[0]->tensor.shape);
}

static void collect_gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    dx[0] = spread_apply(graph, node->name, dy, node->attributes, node->in[0]->tensor.shape);
}

static const struct op op_spread = { .name = "spread", .reference = spread_reference, .gradient = spread_gradient };
static const struct op op_collect = { .name = "collect", .reference = collect_reference, .gradient = collect_gradient };

struct value *spread_apply(struct graph *graph, const char *name, struct value *x,
                           const struct strided_attributes *places, struct shape shape)
{
    const void *kept = arena_copy(graph->arena, places, sizeof *places);
    return graph_result(graph, graph_node(graph, &op_spread, name, kept, VALUES(x)), DTYPE_F32, shape);
}

struct value *collect_apply(struct graph *graph, const char *name, struct value *y,
                            const struct strided_attributes *places, struct shape shape)
{
    const void *kept = arena_copy(graph->arena, places, sizeof *places);
    return graph_result(graph, graph_node(graph, &op_collect, name, kept, VALUES(y)), DTYPE_F32, shape);
}
