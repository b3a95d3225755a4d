#include "ops/batch_norm.h"

#include <math.h>

#include "ops/export.h"

enum batch_norm_setting { NORM_MOMENTUM, NORM_EPSILON };

/* Where the real samples of `x` end. */
static int64_t real_count(const struct tensor *x, const struct tensor *samples)
{
    return tensor_count(x) / x->shape.dims[0] * *(const int32_t *)samples->data;
}

static void normalise_channel(const struct operands *operands, int64_t c, double mean, double scale)
{
    const float *x = operands->in[0].data, *weight = operands->in[1].data, *bias = operands->in[2].data;
    float *y = operands->out[0].data;
    for (int64_t i = c, end = tensor_count(&operands->in[0]), channels = tensor_count(&operands->in[1]); i < end;
         i += channels)
        y[i] = (x[i] - mean) * scale * weight[c] + bias[c];
}

static void forward_reference(const struct operands *operands)
{
    const struct batch_norm_attributes *norm = operands->attributes;
    const float *x = operands->in[0].data;
    float *statistics = operands->out[1].data, *running_mean = operands->out[2].data,
          *running_var = operands->out[3].data;
    int64_t channels = tensor_count(&operands->in[1]), end = real_count(&operands->in[0], &operands->in[3]);
    int64_t rows = end / channels;
    for (int64_t c = 0; c < channels; c++) {
        double mean = 0, squares = 0;
        for (int64_t i = c; i < end; i += channels)
            mean += x[i];
        mean /= (double)rows;
        for (int64_t i = c; i < end; i += channels)
            squares += (x[i] - mean) * (x[i] - mean);
        statistics[c] = mean;
        statistics[channels + c] = 1 / sqrt(squares / (double)rows + norm->epsilon);
        running_mean[c] += norm->momentum * (mean - running_mean[c]);
        running_var[c] += norm->momentum * (squares / (double)MAX(rows - 1, 1) - running_var[c]);
        normalise_channel(operands, c, mean, statistics[channels + c]);
    }
}

static void frozen_reference(const struct operands *operands)
{
    const struct batch_norm_attributes *norm = operands->attributes;
    const float *mean = operands->in[3].data, *variance = operands->in[4].data;
    for (int64_t c = 0; c < tensor_count(&operands->in[1]); c++)
        normalise_channel(operands, c, mean[c], 1 / sqrt((double)variance[c] + norm->epsilon));
}

static void gradient_reference(const struct operands *operands)
{
    const float *dy = operands->in[0].data, *x = operands->in[1].data, *weight = operands->in[2].data;
    const float *statistics = operands->in[3].data;
    float *dx = operands->out[0].data, *dweight = operands->out[1].data, *dbias = operands->out[2].data;
    int64_t channels = tensor_count(&operands->in[2]), end = real_count(&operands->in[1], &operands->in[4]);
    int64_t rows = end / channels, count = tensor_count(&operands->out[0]);
    for (int64_t c = 0; c < channels; c++) {
        double mean = statistics[c], scale = statistics[channels + c], sum = 0, moment = 0;
        for (int64_t i = c; i < end; i += channels) {
            sum += dy[i];
            moment += dy[i] * (x[i] - mean) * scale;
        }
        dweight[c] = moment;
        dbias[c] = sum;
        for (int64_t i = c; i < count; i += channels)
            dx[i] = i < end ? weight[c] * scale * (dy[i] - (sum + (x[i] - mean) * scale * moment) / (double)rows) : 0;
    }
}

static const struct op op_gradient = { .name = "batch_norm_gradient", .reference = gradient_reference };

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    struct value *const *in = node->in;
    struct node *back =
        graph_node(graph, &op_gradient, node->name, NULL, VALUES(dy, in[0], in[1], node->out[1], in[3]));
    for (int i = 0; i < 3; i++)
        dx[i] = graph_result_like(graph, back, in[i]);
}

static const struct op op_forward = { .name = "batch_norm", .reference = forward_reference, .gradient = gradient };

static void to_onnx(struct exported *to, const struct node *node)
{
    const struct batch_norm_attributes *norm = node->attributes;
    export_as(to, node, CHANNELS_FIRST, "BatchNormalization", ATTRIBUTES(FLOAT_OF("epsilon", norm->epsilon)));
}

static const struct op op_frozen = {
    .name = "batch_norm_frozen",
    .reference = frozen_reference,
    .to_onnx = to_onnx,
};

static struct value *apply_frozen(struct graph *graph, const struct op *op, const char *name, struct value *x,
                                  struct batch_norm_vectors vectors, struct batch_norm_attributes norm)
{
    struct node *node = graph_node(graph, op, name, arena_copy(graph->arena, &norm, sizeof norm),
                                   VALUES(x, vectors.weight, vectors.bias, vectors.mean, vectors.variance));
    return graph_result_like(graph, node, x);
}

/* With its statistics held, the op only scales and shifts. So its gradient is the same op with no shifts. */
static void frozen_gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    const struct shape *channels = &node->in[1]->tensor.shape;
    const char *name = arena_printf(graph->arena, "zeros/%s", shape_text(graph->arena, channels));
    struct value *zeros = graph_value(graph, VALUE_STATE, name, DTYPE_F32, *channels);
    struct batch_norm_vectors vectors = { node->in[1], zeros, zeros, node->in[4] };
    dx[0] = apply_frozen(graph, &op_frozen, node->name, dy, vectors,
                         *(const struct batch_norm_attributes *)node->attributes);
}

static const struct op op_frozen_in_training = {
    .name = "batch_norm_frozen",
    .reference = frozen_reference,
    .gradient = frozen_gradient,
};

struct value *batch_norm_apply(struct graph *graph, const char *name, struct value *x,
                               struct batch_norm_vectors vectors, struct batch_norm_attributes norm,
                               struct value *samples)
{
    if (!samples)
        return apply_frozen(graph, &op_frozen_in_training, name, x, vectors, norm);
    struct node *node = graph_node(graph, &op_forward, name, arena_copy(graph->arena, &norm, sizeof norm),
                                   VALUES(x, vectors.weight, vectors.bias, samples));
    struct value *y = graph_result_like(graph, node, x);
    graph_result(graph, node, DTYPE_F32, SHAPE(2, shape_last(&x->tensor.shape)));
    node_updates(node, vectors.mean);
    node_updates(node, vectors.variance);
    return y;
}

static struct value *new_vector(struct graph *graph, const struct layer *layer, const char *part, int64_t channels,
                                float start)
{
    struct value *vector = graph_parameter(graph, layer->name, part, SHAPE(channels), 0);
    vector->mean = start;
    return vector;
}

static struct err *build(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    int64_t channels = shape_last(&x->tensor.shape);
    struct value *weight = new_vector(graph, layer, "weight", channels, 1);
    struct value *bias = new_vector(graph, layer, "bias", channels, 0);
    struct value *mean = new_vector(graph, layer, "running_mean", channels, 0);
    struct value *variance = new_vector(graph, layer, "running_var", channels, 1);
    mean->role = variance->role = VALUE_STATE; /* saved with the model, but not learnt */
    mean->learns = variance->learns = false;

    struct batch_norm_attributes norm = { layer->settings[NORM_MOMENTUM], layer->settings[NORM_EPSILON] };
    struct batch_norm_vectors vectors = { weight, bias, mean, variance };
    *y = layer->step ? batch_norm_apply(graph, layer->name, x, vectors, norm, layer->samples)
                     : apply_frozen(graph, &op_frozen, layer->name, x, vectors, norm);
    return NULL;
}

const struct layer_type layer_batch_norm = {
    .form = {
        .name = "batch_norm",
        .example = "batch_norm: {momentum: 0.1}",
        .settings = {
            [NORM_MOMENTUM] = { "momentum", 0, 1, .fallback = 0.1 },
            [NORM_EPSILON] = { "epsilon", 1e-12, 1, .fallback = 1e-5 },
        },
    },
    .build = build,
};
