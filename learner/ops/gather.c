#include "ops/gather.h"

#include <math.h>
#include <string.h>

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

static void reference(const struct operands *operands)
{
    const struct tensor *table = &operands->in[0];
    const int32_t *rows = operands->in[1].data;
    int32_t *batch = operands->out[0].data, padding = ((const struct gather_attributes *)operands->attributes)->padding;
    int64_t count = tensor_count(&operands->in[1]), length = tensor_count(&operands->out[0]) / count;
    for (int64_t i = 0; i < count; i++, batch += length)
        if (rows[i] >= 0 && table->type != DTYPE_U8)
            memcpy(batch, (const int32_t *)table->data + rows[i] * length, length * sizeof *batch);
        else
            for (int64_t j = 0; j < length; j++)
                batch[j] = rows[i] < 0 ? padding : ((const uint8_t *)table->data)[rows[i] * length + j];
}

static const struct op op_pixels = { .name = "gather_pixels", .reference = pixels_reference };
static const struct op op_gather = { .name = "gather", .reference = reference };

struct value *gather_build(struct graph *graph, struct value *table, struct value *rows, enum gather_kind kind)
{
    static const struct gather_attributes zero = { 0 }, ones = { -1 }; /* which as a float is a NaN */
    bool pixels = kind == GATHER_NUMBERS && table->tensor.type == DTYPE_U8;
    struct shape shape = table->tensor.shape;
    shape.dims[0] = tensor_count(&rows->tensor);
    struct node *node = graph_node(graph, pixels ? &op_pixels : &op_gather, table->name,
                                   kind == GATHER_LABELS ? &ones : &zero, VALUES(table, rows));
    struct value *batch =
        graph_result(graph, node, pixels || table->tensor.type == DTYPE_F32 ? DTYPE_F32 : DTYPE_I32, shape);
    batch->ids = table->ids;
    return batch;
}

double label_at(const struct tensor *labels, int64_t at)
{
    if (labels->type == DTYPE_F32)
        return ((const float *)labels->data)[at];
    int32_t label = ((const int32_t *)labels->data)[at];
    return label < 0 ? NAN : (double)label;
}

int64_t labels_count(const struct tensor *labels)
{
    int64_t count = 0;
    for (int64_t at = 0, end = tensor_count(labels); at < end; at++)
        count += !isnan(label_at(labels, at));
    return count;
}
