#include "ops/cross_entropy.h"

#include <math.h>

#include "ops/gather.h"

static double log_sum_exp(const float *scores, int64_t classes)
{
    double top = scores[0], sum = 0;
    for (int64_t c = 1; c < classes; c++)
        top = fmax(top, scores[c]);
    for (int64_t c = 0; c < classes; c++)
        sum += exp(scores[c] - top);
    return top + log(sum);
}

static void forward_reference(const struct operands *operands)
{
    const float *scores = operands->in[0].data;
    const int32_t *labels = operands->in[1].data;
    float *loss = operands->out[0].data, *probabilities = operands->out[1].data;
    int64_t classes = shape_last(&operands->in[0].shape);
    double total = 0;
    for (int64_t row = 0; row < tensor_count(&operands->in[1]); row++, scores += classes) {
        double norm = log_sum_exp(scores, classes);
        for (int64_t c = 0; c < classes; c++)
            *probabilities++ = exp(scores[c] - norm);
        if (labels[row] >= 0)
            total += norm - scores[labels[row]];
    }
    *loss = total / (double)MAX(labels_count(&operands->in[1]), 1);
}

static void gradient_reference(const struct operands *operands)
{
    const float *dloss = operands->in[0].data, *probabilities = operands->in[1].data;
    const int32_t *labels = operands->in[2].data;
    float *dscores = operands->out[0].data, share = *dloss / (float)MAX(labels_count(&operands->in[2]), 1);
    int64_t rows = tensor_count(&operands->in[2]), classes = shape_last(&operands->in[1].shape);
    for (int64_t row = 0; row < rows; row++, probabilities += classes)
        for (int64_t c = 0; c < classes; c++)
            *dscores++ = labels[row] < 0 ? 0 : (probabilities[c] - (c == labels[row])) * share;
}

static const struct op op_gradient = { .name = "cross_entropy_gradient", .reference = gradient_reference };

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    struct node *back = graph_node(graph, &op_gradient, node->name, NULL, VALUES(dy, node->out[1], node->in[1]));
    dx[0] = graph_result_like(graph, back, node->in[0]);
}

static const struct op op_forward = { .name = "cross_entropy", .reference = forward_reference, .gradient = gradient };

static struct err *build(struct graph *graph, struct value *scores, struct value *labels, struct value **loss)
{
    struct shape rows = scores->tensor.shape;
    int64_t classes = rows.dims[--rows.rank];
    if (labels->tensor.type != DTYPE_I32)
        return err_new(ERR_INVALID,
                       "cross_entropy needs classes, but the labels are numbers; write `loss: squared_error`");
    if (rows.rank == 2 && labels->tensor.shape.rank == 1)
        return err_new(ERR_INVALID,
                       "the layers give %s, but a sample has one label; put `global_pool` or `flatten` "
                       "before the last dense layer",
                       sample_text(graph, scores));
    if (rows.rank == 1 && labels->tensor.shape.rank == 2)
        return err_new(ERR_INVALID,
                       "the layers give %s, but each of a sample's %s positions has a label; do not pool "
                       "or flatten",
                       sample_text(graph, scores), sample_text(graph, labels));
    if (!shape_equal(&rows, &labels->tensor.shape) || classes < 2)
        return err_new(ERR_INVALID, "cross_entropy needs a score for each of two or more classes; end the layers with "
                                    "`dense: N`, where N is the number of classes");
    struct node *node = graph_node(graph, &op_forward, "loss", NULL, VALUES(scores, labels));
    *loss = graph_result(graph, node, DTYPE_F32, SHAPE(1));
    graph_result_like(graph, node, scores);
    return NULL;
}

const struct loss_type loss_cross_entropy = {
    .form = { .name = "cross_entropy", .example = "cross_entropy" },
    .build = build,
};
