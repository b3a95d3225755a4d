#include "ops/gather.h"

static void pixels_reference(const struct operands *operands)
{
    const uint8_t *table = operands->in[0].data;
    const int32_t *rows = operands->in[1].data;
    float *pixels = operands->out[0].data;
    int64_t count = tensor_count(&operands->in[1]), length = tensor_count(&operands->out[0]) / count;
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < length; j++)
            *pixels++ = rows[i] < 0 ? 0 : table[rows[i] * length + j] * GATHER_PIXEL_SCALE;
}

static void labels_reference(const struct operands *operands)
{
    const uint8_t *table = operands->in[0].data;
    const int32_t *rows = operands->in[1].data;
    int32_t *labels = operands->out[0].data;
    for (int64_t i = 0; i < tensor_count(&operands->in[1]); i++)
        labels[i] = rows[i] < 0 ? -1 : table[rows[i]];
}

static const struct op op_pixels = { .name = "gather_pixels", .reference = pixels_reference };
static const struct op op_labels = { .name = "gather_labels", .reference = labels_reference };

static struct value *build(struct graph *graph, const struct op *op, enum dtype type, struct value *table,
                           struct value *rows)
{
    struct shape shape = table->tensor.shape;
    shape.dims[0] = tensor_count(&rows->tensor);
    return graph_result(graph, graph_node(graph, op, table->name, NULL, VALUES(table, rows)), type, shape);
}

struct value *gather_pixels_build(struct graph *graph, struct value *table, struct value *rows)
{
    return build(graph, &op_pixels, DTYPE_F32, table, rows);
}

struct value *gather_labels_build(struct graph *graph, struct value *table, struct value *rows)
{
    return build(graph, &op_labels, DTYPE_I32, table, rows);
}
