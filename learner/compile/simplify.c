#include "compile/passes.h"

#include "ops/max_pool.h"
#include "ops/relu.h"

/* ReLU keeps order, so it can follow max pooling as well as precede it. There it touches a fraction of the values, and
 * the backward pass no longer needs the image from before the pooling. */
static void pool_before_relu(struct graph *graph, size_t at)
{
    struct node *relu = graph->nodes[at], *pool = graph->nodes[at + 1];
    if (relu->op != &op_relu || pool->op != &op_max_pool || graph_sole_reader(graph, relu->out[0]) != pool)
        return;
    struct value *x = relu->in[0], *between = relu->out[0], *y = pool->out[0];
    between->tensor = y->tensor;
    pool->in[0] = x;
    pool->out[0] = between;
    relu->in[0] = between;
    relu->out[0] = y;
    graph->nodes[at] = pool;
    graph->nodes[at + 1] = relu;
}

void simplify_graph(struct graph *graph)
{
    for (size_t at = 0; at + 1 < graph->n_nodes; at++)
        pool_before_relu(graph, at);
}
