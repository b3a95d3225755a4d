#include "graph/graph.h"

#include <assert.h>
#include <math.h>

struct graph *graph_new(struct arena *arena)
{
    struct graph *graph = ARENA_NEW(arena, struct graph, 1);
    graph->arena = arena;
    return graph;
}

struct value *graph_value(struct graph *graph, enum value_role role, const char *name, enum dtype type,
                          struct shape shape)
{
    struct value *value = ARENA_NEW(graph->arena, struct value, 1);
    *value = (struct value){
        .name = arena_strdup(graph->arena, name),
        .index = graph->n_values,
        .role = role,
        .tensor = { .type = type, .shape = shape },
        .learns = role == VALUE_PARAMETER,
    };
    *ARENA_PUSH(graph->arena, graph->values, graph->n_values) = value;
    return value;
}

struct value *graph_parameter(struct graph *graph, const char *owner, const char *part, struct shape shape,
                              int64_t fan_in)
{
    const char *name = arena_printf(graph->arena, "%s.%s", owner, part);
    struct value *value = graph_value(graph, VALUE_PARAMETER, name, DTYPE_F32, shape);
    value->spread = fan_in > 0 ? sqrtf(3 / (float)fan_in) : 0;
    value->saved.shape = shape;
    for (int i = 0; i < shape.rank; i++)
        value->saved.axes[i] = i;
    return value;
}

struct node *graph_node(struct graph *graph, const struct op *op, const char *name, const void *attributes,
                        struct value *const *in)
{
    struct node *node = ARENA_NEW(graph->arena, struct node, 1);
    *node = (struct node){ .op = op, .name = arena_strdup(graph->arena, name), .attributes = attributes };
    for (; *in; in++) {
        assert(node->n_in < NODE_IN_MAX);
        node->in[node->n_in++] = *in;
    }
    *ARENA_PUSH(graph->arena, graph->nodes, graph->n_nodes) = node;
    return node;
}

void node_updates(struct node *node, struct value *value)
{
    assert(node->n_out < NODE_OUT_MAX);
    node->out[node->n_out++] = value;
}

struct value *graph_result(struct graph *graph, struct node *node, enum dtype type, struct shape shape)
{
    const char *name = arena_printf(graph->arena, "%s/%s:%d", node->name, node->op->name, node->n_out);
    struct value *value = graph_value(graph, VALUE_TEMPORARY, name, type, shape);
    if (node->n_out == 0 && node->op->gradient)
        for (int i = 0; i < node->n_in; i++)
            value->learns |= node->in[i]->learns;
    node_updates(node, value);
    return value;
}

struct value *graph_result_like(struct graph *graph, struct node *node, const struct value *like)
{
    return graph_result(graph, node, like->tensor.type, like->tensor.shape);
}

void graph_prune(struct graph *graph, size_t first, const struct value *result)
{
    AUTO_FREE bool *needed = memory_new(graph->n_values);
    needed[result->index] = true;
    for (size_t n = graph->n_nodes; n-- > first;)
        for (int i = 0; i < graph->nodes[n]->n_in && needed[graph->nodes[n]->out[0]->index]; i++)
            needed[graph->nodes[n]->in[i]->index] = true;
    size_t kept = first;
    for (size_t n = first; n < graph->n_nodes; n++)
        if (needed[graph->nodes[n]->out[0]->index])
            graph->nodes[kept++] = graph->nodes[n];
    graph->n_nodes = kept;
}

struct node *graph_sole_reader(const struct graph *graph, const struct value *value)
{
    if (value->role != VALUE_TEMPORARY)
        return NULL;
    struct node *reader = NULL;
    for (size_t n = 0; n < graph->n_nodes; n++)
        for (int i = 0; i < graph->nodes[n]->n_in; i++) {
            if (graph->nodes[n]->in[i] != value)
                continue;
            if (reader || i > 0)
                return NULL;
            reader = graph->nodes[n];
        }
    return reader;
}

struct operands node_operands(const struct node *node)
{
    struct operands operands = { .attributes = node->attributes, .n_in = node->n_in, .n_out = node->n_out };
    for (int i = 0; i < node->n_in; i++)
        operands.in[i] = node->in[i]->tensor;
    for (int i = 0; i < node->n_out; i++)
        operands.out[i] = node->out[i]->tensor;
    return operands;
}

double graph_flops(const struct graph *graph)
{
    double flops = 0;
    for (size_t i = 0; i < graph->n_nodes; i++) {
        struct operands operands = node_operands(graph->nodes[i]);
        flops += graph->nodes[i]->op->flops ? graph->nodes[i]->op->flops(&operands) : 0;
    }
    return flops;
}
