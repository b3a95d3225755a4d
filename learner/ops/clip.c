#include "ops/clip.h"

#include <math.h>

static void squares_reference(const struct operands *operands)
{
    const float *gradient = operands->in[0].data;
    double sum = 0;
    for (int64_t i = 0; i < tensor_count(&operands->in[0]); i++)
        sum += (double)gradient[i] * gradient[i];
    ((float *)operands->out[0].data)[((const struct squares_attributes *)operands->attributes)->place] = sum;
}

static void clip_reference(const struct operands *operands)
{
    const float *sums = operands->in[0].data, norm = ((const struct clip_attributes *)operands->attributes)->norm;
    double sum = 0;
    for (int64_t i = 0; i < tensor_count(&operands->in[0]); i++)
        sum += sums[i];
    *(float *)operands->out[0].data = fmin(1, norm / (sqrt(sum) + CLIP_EPSILON));
}

static const struct op op_squares = { .name = "squares", .reference = squares_reference };
static const struct op op_clip = { .name = "clip", .reference = clip_reference };

struct value *clip_build(struct graph *graph, double norm)
{
    struct value *sums = graph_value(graph, VALUE_OUTPUT, "clip/sums", DTYPE_F32, SHAPE(0));
    for (size_t i = 0; i < sums->index; i++) {
        const struct value *value = graph->values[i];
        if (value->role != VALUE_PARAMETER || !value->gradient)
            continue;
        const void *attributes = GRAPH_KEEP(graph, squares_attributes, sums->tensor.shape.dims[0]++);
        node_updates(graph_node(graph, &op_squares, value->name, attributes, VALUES(value->gradient)), sums);
    }
    struct node *node = graph_node(graph, &op_clip, "clip", GRAPH_KEEP(graph, clip_attributes, norm), VALUES(sums));
    return graph_result(graph, node, DTYPE_F32, SHAPE(1));
}
