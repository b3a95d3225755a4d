/* Reverse-mode differentiation. The backward pass is made of ordinary nodes, so later passes treat it like the rest. */
#include "compile/passes.h"

#include "ops/add.h"
#include "ops/clip.h"

static void derive_node(struct graph *graph, const struct node *node)
{
    struct value *dx[NODE_IN_MAX] = { 0 };
    node->op->gradient(graph, node, node->out[0]->gradient, dx);
    for (int i = 0; i < node->n_in; i++) {
        struct value *x = node->in[i];
        if (x->learns && dx[i])
            x->gradient = x->gradient ? add_build(graph, x->name, dx[i], x->gradient) : dx[i];
    }
}

void gradients_derive(struct graph *graph, struct value *loss)
{
    loss->gradient = graph_value(graph, VALUE_STATE, "loss/gradient", DTYPE_F32, loss->tensor.shape);
    loss->gradient->mean = 1;
    for (size_t at = graph->n_nodes; at-- > 0;) {
        const struct node *node = graph->nodes[at];
        if (node->op->gradient && node->out[0]->learns && node->out[0]->gradient)
            derive_node(graph, node);
    }
}

void gradients_apply(struct graph *graph, const struct optimizer_type *optimizer, const struct update *update)
{
    struct update clipped = *update;
    clipped.scale = update->clip_norm > 0 ? clip_build(graph, update->clip_norm) : NULL;
    for (size_t i = 0, count = graph->n_values; i < count; i++)
        if (graph->values[i]->role == VALUE_PARAMETER && graph->values[i]->gradient)
            optimizer->build(graph, &clipped, graph->values[i]);
}
