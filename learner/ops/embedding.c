#include "ops/embedding.h"

#include <math.h>
#include <string.h>

#include "ops/export.h"

enum embedding_setting { EMBEDDING_SIZE, EMBEDDING_DEVIATION };
#define DEVIATION_SETTING \
    { \
        "deviation", 0, 10, .fallback = 0.02 \
    }

static struct value *new_table(struct graph *graph, const char *owner, struct shape shape, double deviation)
{
    struct value *table = graph_parameter(graph, owner, "weight", shape, 0);
    table->spread = sqrt(3) * deviation;
    return table;
}

static void lookup_reference(const struct operands *operands)
{
    const int32_t *ids = operands->in[0].data;
    const float *table = operands->in[1].data;
    float *y = operands->out[0].data;
    int64_t size = shape_last(&operands->in[1].shape);
    for (int64_t i = 0; i < tensor_count(&operands->in[0]); i++)
        memcpy(y + i * size, table + ids[i] * size, size * sizeof *y);
}

static void lookup_gradient_reference(const struct operands *operands)
{
    const float *dy = operands->in[0].data;
    const int32_t *ids = operands->in[1].data;
    float *dtable = memset(operands->out[0].data, 0, tensor_bytes(&operands->out[0]));
    int64_t size = shape_last(&operands->out[0].shape), count = tensor_count(&operands->in[1]);
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < size; j++)
            dtable[ids[i] * size + j] += *dy++;
}

static const struct op op_lookup_gradient = { .name = "embedding_gradient", .reference = lookup_gradient_reference };

static void lookup_gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    struct node *back = graph_node(graph, &op_lookup_gradient, node->name, NULL, VALUES(dy, node->in[0]));
    dx[1] = graph_result_like(graph, back, node->in[1]);
}

static void lookup_to_onnx(struct exported *to, const struct node *node)
{
    const char *ids = export_get(to, node->in[0], CHANNELS_LAST), *table = export_get(to, node->in[1], CHANNELS_LAST);
    export_result(to, node, CHANNELS_LAST, export_node(to, "Gather", TENSORS(table, ids), NULL));
}

static const struct op op_lookup = {
    .name = "embedding",
    .reference = lookup_reference,
    .gradient = lookup_gradient,
    .to_onnx = lookup_to_onnx,
};

struct value *embedding_apply(struct graph *graph, const char *name, struct value *ids, struct value *table)
{
    struct shape shape = ids->tensor.shape;
    shape.dims[shape.rank++] = shape_last(&table->tensor.shape);
    return graph_result(graph, graph_node(graph, &op_lookup, name, NULL, VALUES(ids, table)), DTYPE_F32, shape);
}

static struct err *build_lookup(struct graph *graph, const struct layer *layer, struct value *ids, struct value **y)
{
    int64_t size = (int64_t)layer->settings[EMBEDDING_SIZE];
    if (ids->tensor.shape.rank >= RANK_IMAGES)
        return err_new(ERR_INVALID, "embedding needs a row or a grid of ids, but its input is %s",
                       sample_text(graph, ids));
    struct value *table = new_table(graph, layer->name, SHAPE(ids->ids, size), layer->settings[EMBEDDING_DEVIATION]);
    *y = embedding_apply(graph, layer->name, ids, table);
    return NULL;
}

const struct layer_type layer_embedding = {
    .form = {
        .name = "embedding",
        .example = "embedding: 16",
        .settings = {
            [EMBEDDING_SIZE] = { "size", 1, 1 << 16, .required = true, .whole = true },
            [EMBEDDING_DEVIATION] = DEVIATION_SETTING,
        },
    },
    .build = build_lookup,
    .takes_ids = true,
};

static void positions_reference(const struct operands *operands)
{
    const float *x = operands->in[0].data, *table = operands->in[1].data;
    float *y = operands->out[0].data;
    int64_t length = tensor_count(&operands->in[1]);
    for (int64_t sample = 0; sample < operands->in[0].shape.dims[0]; sample++)
        for (int64_t i = 0; i < length; i++)
            *y++ = *x++ + table[i];
}

static void positions_gradient_reference(const struct operands *operands)
{
    const float *dy = operands->in[0].data;
    float *dtable = memset(operands->out[0].data, 0, tensor_bytes(&operands->out[0]));
    int64_t length = tensor_count(&operands->out[0]);
    for (int64_t sample = 0; sample < operands->in[0].shape.dims[0]; sample++)
        for (int64_t i = 0; i < length; i++)
            dtable[i] += *dy++;
}

static const struct op op_positions_gradient = { .name = "positions_gradient",
                                                 .reference = positions_gradient_reference };

static void positions_gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    dx[0] = dy;
    if (node->in[1]->learns)
        dx[1] = graph_result_like(graph, graph_node(graph, &op_positions_gradient, node->name, NULL, VALUES(dy)),
                                  node->in[1]);
}

static void positions_to_onnx(struct exported *to, const struct node *node)
{
    export_as(to, node, CHANNELS_LAST, "Add", NULL);
}

static const struct op op_positions = {
    .name = "positions",
    .reference = positions_reference,
    .gradient = positions_gradient,
    .to_onnx = positions_to_onnx,
};

struct value *positions_apply(struct graph *graph, const char *name, struct value *x, struct value *table)
{
    return graph_result_like(graph, graph_node(graph, &op_positions, name, NULL, VALUES(x, table)), x);
}

static struct err *build_positions(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    TRY(require_sequence(graph, "positions", x));
    struct value *table = new_table(graph, layer->name, shape_item(&x->tensor.shape), layer->settings[0]);
    *y = positions_apply(graph, layer->name, x, table);
    return NULL;
}

const struct layer_type layer_positions = {
    .form = { .name = "positions", .example = "positions", .settings = { DEVIATION_SETTING } },
    .build = build_positions,
};
