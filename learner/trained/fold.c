#include "trained/fold.h"

#include <math.h>

#include "base/text.h"
#include "ops/batch_norm.h"

enum { LAYER_WEIGHT = 1, LAYER_BIAS };
enum { NORM_WEIGHT = 1, NORM_BIAS, NORM_MEAN, NORM_VARIANCE };

/* The two nodes as they were. The layer's new bias takes the place of the norm's, since it may have had none. */
struct fold {
    struct node layer, norm;
};

static bool applies(const struct node *node, const char *op)
{
    return node && text_equal(node->op->name, op);
}

/* Only such a weight can be changed. */
static bool is_private(const struct graph *graph, const struct value *value)
{
    int readers = 0;
    for (size_t n = 0; n < graph->n_nodes; n++)
        for (int i = 0; i < graph->nodes[n]->n_in; i++)
            readers += graph->nodes[n]->in[i] == value;
    return readers == 1;
}

static bool are_lasting(const struct node *node)
{
    for (int i = 1; i < node->n_in; i++)
        if (node->in[i]->role == VALUE_TEMPORARY)
            return false;
    return true;
}

static struct node *norm_to_fold(const struct graph *graph, const struct node *layer)
{
    if (!applies(layer, "conv") && !applies(layer, "dense"))
        return NULL;
    struct node *norm = graph_sole_reader(graph, layer->out[0]);
    bool foldable = applies(norm, "batch_norm_frozen") && are_lasting(layer) && are_lasting(norm) &&
                    is_private(graph, layer->in[LAYER_WEIGHT]) && is_private(graph, norm->in[NORM_BIAS]);
    return foldable ? norm : NULL;
}

static void remove_node(struct graph *graph, const struct node *node)
{
    size_t kept = 0;
    for (size_t i = 0; i < graph->n_nodes; i++)
        if (graph->nodes[i] != node)
            graph->nodes[kept++] = graph->nodes[i];
    graph->n_nodes = kept;
}

struct folds fold_graph(struct graph *graph)
{
    struct folds folds = { 0 };
    for (size_t i = 0; i < graph->n_nodes; i++) {
        struct node *layer = graph->nodes[i], *norm = norm_to_fold(graph, layer);
        if (!norm)
            continue;
        *ARENA_PUSH(graph->arena, folds.items, folds.count) = (struct fold){ *layer, *norm };
        layer->in[LAYER_BIAS] = norm->in[NORM_BIAS];
        layer->n_in = LAYER_BIAS + 1;
        layer->out[0] = norm->out[0];
        remove_node(graph, norm);
    }
    return folds;
}

/* One that the node lacks, which can only be a bias, reads as `channels` zeros. */
static struct err *read_weights(struct arena *arena, const struct program *program, const struct node *node,
                                int64_t channels, float *weights[NODE_IN_MAX])
{
    for (int i = 1; i < NODE_IN_MAX; i++)
        weights[i] = ARENA_NEW(arena, float, i < node->n_in ? tensor_count(&node->in[i]->tensor) : channels);
    for (int i = 1; i < node->n_in; i++)
        TRY(program_read(program, node->in[i], weights[i]));
    return NULL;
}

static struct err *fold_one(const struct fold *fold, const struct program *program)
{
    AUTO(arena) scratch = arena_new();
    const struct batch_norm_attributes *attributes = fold->norm.attributes;
    const struct tensor *weight = &fold->layer.in[LAYER_WEIGHT]->tensor;
    int64_t channels = shape_last(&weight->shape);
    float *layer[NODE_IN_MAX], *norm[NODE_IN_MAX];
    TRY(read_weights(scratch, program, &fold->layer, channels, layer));
    TRY(read_weights(scratch, program, &fold->norm, channels, norm));
    double *slopes = ARENA_NEW(scratch, double, channels);
    for (int64_t c = 0; c < channels; c++) {
        slopes[c] = norm[NORM_WEIGHT][c] / sqrt((double)norm[NORM_VARIANCE][c] + attributes->epsilon);
        norm[NORM_BIAS][c] += ((double)layer[LAYER_BIAS][c] - norm[NORM_MEAN][c]) * slopes[c];
    }
    for (int64_t i = 0, count = tensor_count(weight); i < count; i++)
        layer[LAYER_WEIGHT][i] *= slopes[i % channels];
    TRY(program_write(program, fold->layer.in[LAYER_WEIGHT], layer[LAYER_WEIGHT]));
    return program_write(program, fold->norm.in[NORM_BIAS], norm[NORM_BIAS]);
}

struct err *fold_weights(const struct folds *folds, const struct program *program)
{
    for (size_t i = 0; i < folds->count; i++)
        TRY(fold_one(&folds->items[i], program));
    return NULL;
}
