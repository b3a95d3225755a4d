#include "ops/pointwise_losses.h"

#include <inttypes.h>
#include <math.h>

#include "ops/gather.h"

/* Gives one output's loss, and sets its slope. */
typedef double point_loss(double output, double label, double *slope);

static void average(const struct operands *operands, point_loss *loss_of)
{
    const float *outputs = operands->in[0].data;
    float *loss = operands->out[0].data, *slopes = operands->out[1].data;
    int64_t count = tensor_count(&operands->in[1]), labelled = MAX(labels_count(&operands->in[1]), 1);
    double total = 0;
    for (int64_t i = 0; i < count; i++) {
        double label = label_at(&operands->in[1], i), slope = 0;
        total += isnan(label) ? 0 : loss_of(outputs[i], label, &slope);
        slopes[i] = slope / (double)labelled;
    }
    *loss = total / (double)labelled;
}

static void gradient_reference(const struct operands *operands)
{
    const float dloss = *(const float *)operands->in[0].data, *slopes = operands->in[1].data;
    float *dx = operands->out[0].data;
    for (int64_t i = 0; i < tensor_count(&operands->out[0]); i++)
        dx[i] = dloss * slopes[i];
}

static const struct op op_gradient = { .name = "loss_gradient", .reference = gradient_reference };

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    dx[0] = graph_result_like(graph, graph_node(graph, &op_gradient, node->name, NULL, VALUES(dy, node->out[1])),
                              node->in[0]);
}

static struct err *build(struct graph *graph, const struct op *op, struct value *outputs, struct value *labels,
                         struct value **loss)
{
    if (tensor_count(&outputs->tensor) != tensor_count(&labels->tensor)) {
        int64_t each = tensor_count(&labels->tensor) / labels->tensor.shape.dims[0];
        return err_new(ERR_INVALID,
                       "%s needs one output for each label, but a sample has %" PRId64 " and the layers give %s; end "
                       "them with `dense: %" PRId64 "`",
                       op->name, each, sample_text(graph, outputs), each);
    }
    struct node *node = graph_node(graph, op, "loss", NULL, VALUES(outputs, labels));
    *loss = graph_result(graph, node, DTYPE_F32, SHAPE(1));
    graph_result_like(graph, node, outputs);
    return NULL;
}

static double binary_point(double score, double label, double *slope)
{
    *slope = 1 / (1 + exp(-score)) - label;
    return (score > 0 ? score : 0) - score * label + log1p(exp(-fabs(score)));
}

static void binary_reference(const struct operands *operands)
{
    average(operands, binary_point);
}

static struct err *binary_build(struct graph *graph, struct value *scores, struct value *labels, struct value **loss)
{
    static const struct op op = { .name = "binary_cross_entropy", .reference = binary_reference, .gradient = gradient };
    return build(graph, &op, scores, labels, loss);
}

const struct loss_type loss_binary_cross_entropy = {
    .form = { .name = "binary_cross_entropy", .example = "binary_cross_entropy" },
    .build = binary_build,
};

static double squared_point(double output, double label, double *slope)
{
    *slope = 2 * (output - label);
    return (output - label) * (output - label);
}

static void squared_reference(const struct operands *operands)
{
    average(operands, squared_point);
}

static struct err *squared_build(struct graph *graph, struct value *outputs, struct value *labels, struct value **loss)
{
    static const struct op op = { .name = "squared_error", .reference = squared_reference, .gradient = gradient };
    return build(graph, &op, outputs, labels, loss);
}

const struct loss_type loss_squared_error = {
    .form = { .name = "squared_error", .example = "squared_error" },
    .build = squared_build,
};
