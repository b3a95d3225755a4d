/* Greedy, in the graph's order: each node starts the longest chain for which the device has a kernel. The chain runs
 * in the place of its first node, so a later node joins only if it can move up there unnoticed. */
#include "compile/fuse.h"

#include <string.h>

struct fuser {
    const struct graph *graph;
    bool *placed; /* for each node, whether a call already holds it */
};

struct chain {
    const struct kernel *kernel;
    size_t places[KERNEL_OPS_MAX]; /* in graph.nodes */
    int length;
};

static bool writes_any(const struct node *node, struct value *const *values, int count)
{
    for (int i = 0; i < node->n_out; i++)
        for (int j = 0; j < count; j++)
            if (node->out[i] == values[j])
                return true;
    return false;
}

static bool order_matters(const struct node *a, const struct node *b)
{
    return writes_any(a, b->in, b->n_in) || writes_any(b, a->in, a->n_in) || writes_any(a, b->out, b->n_out);
}

static bool holds(const struct chain *chain, size_t place)
{
    for (int i = 0; i < chain->length; i++)
        if (chain->places[i] == place)
            return true;
    return false;
}

/* Adds the reader of the chain's result, if it may move, and applies the op `name` unless that is NULL. */
static bool extend(const struct fuser *fuser, struct chain *chain, const char *name)
{
    struct node *const *nodes = fuser->graph->nodes;
    const struct node *next = graph_sole_reader(fuser->graph, nodes[chain->places[chain->length - 1]]->out[0]);
    if (!next || (name && strcmp(next->op->name, name) != 0))
        return false;
    size_t place = chain->places[0];
    for (; nodes[place] != next; place++)
        if (!fuser->placed[place] && !holds(chain, place) && order_matters(nodes[place], next))
            return false;
    chain->places[chain->length++] = place;
    return true;
}

static struct call call_of(const struct fuser *fuser, const struct chain *chain)
{
    struct call call = { .kernel = chain->kernel, .n_stages = chain->length };
    for (int i = 0; i < chain->length; i++) {
        call.nodes[i] = fuser->graph->nodes[chain->places[i]];
        call.stages[i] = node_operands(call.nodes[i]);
    }
    return call;
}

static bool is_accepted(const struct fuser *fuser, const struct chain *chain)
{
    struct call call = call_of(fuser, chain);
    return !chain->kernel->accepts || chain->kernel->accepts(&call);
}

static void extend_while_accepted(const struct fuser *fuser, struct chain *chain)
{
    struct chain longer = *chain;
    while (longer.length < KERNEL_OPS_MAX && extend(fuser, &longer, NULL) && is_accepted(fuser, &longer))
        *chain = longer;
}

static bool match(const struct fuser *fuser, struct chain *chain)
{
    const char *const *ops = chain->kernel->ops;
    if (strcmp(ops[0], fuser->graph->nodes[chain->places[0]]->op->name) != 0)
        return false;
    for (int i = 1; i < KERNEL_OPS_MAX && ops[i]; i++)
        if (strcmp(ops[i], KERNEL_MORE) == 0)
            extend_while_accepted(fuser, chain);
        else if (!extend(fuser, chain, ops[i]))
            return false;
    return is_accepted(fuser, chain);
}

static struct chain longest_chain(const struct fuser *fuser, const struct device *device, size_t place)
{
    struct chain best = { .places = { place }, .length = 1 };
    for (const struct kernel *const *kernel = device->kernels; *kernel; kernel++) {
        struct chain chain = { .kernel = *kernel, .places = { place }, .length = 1 };
        if (match(fuser, &chain) && (!best.kernel || chain.length > best.length))
            best = chain;
    }
    return best;
}

static struct call place_chain(struct fuser *fuser, const struct device *device, const struct chain *chain)
{
    struct call call = call_of(fuser, chain);
    for (int i = 0; i < chain->length; i++)
        fuser->placed[chain->places[i]] = true;
    if (call.kernel && call.kernel->workspace)
        call.workspace_bytes = call.kernel->workspace(device, &call);
    return call;
}

struct err *fuse_graph(struct arena *arena, const struct graph *graph, const struct device *device, struct calls *calls)
{
    struct fuser fuser = { graph, ARENA_NEW(arena, bool, graph->n_nodes) };
    *calls = (struct calls){ ARENA_NEW(arena, struct call, graph->n_nodes), 0 };
    for (size_t place = 0; place < graph->n_nodes; place++) {
        if (fuser.placed[place])
            continue;
        struct chain chain = longest_chain(&fuser, device, place);
        if (!chain.kernel && !device->on_host)
            return err_new(ERR_INVALID, "%s: %s has no kernel for %s; use --device cpu", graph->nodes[place]->name,
                           device->description, graph->nodes[place]->op->name);
        calls->items[calls->count++] = place_chain(&fuser, device, &chain);
    }
    return NULL;
}
