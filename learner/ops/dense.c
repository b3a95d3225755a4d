#include "ops/dense.h"

#include "ops/export.h"

static double dot(const float *a, int64_t a_step, const float *b, int64_t b_step, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (double)a[i * a_step] * b[i * b_step];
    return sum;
}

static void forward_reference(const struct operands *operands)
{
    const float *x = operands->in[0].data, *w = operands->in[1].data, *b = operands->in[2].data;
    float *y = operands->out[0].data;
    struct dense_sizes n = dense_sizes(&operands->out[0], &operands->in[1]);
    for (int64_t row = 0; row < n.rows; row++)
        for (int64_t unit = 0; unit < n.units; unit++)
            *y++ = dot(x + row * n.inputs, 1, w + unit, n.units, n.inputs) + (b ? b[unit] : 0);
}

static void input_gradient_reference(const struct operands *operands)
{
    const float *dy = operands->in[0].data, *w = operands->in[1].data;
    float *dx = operands->out[0].data;
    struct dense_sizes n = dense_sizes(&operands->in[0], &operands->in[1]);
    for (int64_t row = 0; row < n.rows; row++)
        for (int64_t input = 0; input < n.inputs; input++)
            *dx++ = dot(dy + row * n.units, 1, w + input * n.units, 1, n.units);
}

static void weight_gradient_reference(const struct operands *operands)
{
    const float *dy = operands->in[0].data, *x = operands->in[1].data;
    float *dw = operands->out[0].data;
    struct dense_sizes n = dense_sizes(&operands->in[0], &operands->out[0]);
    for (int64_t input = 0; input < n.inputs; input++)
        for (int64_t unit = 0; unit < n.units; unit++)
            *dw++ = dot(x + input, n.inputs, dy + unit, n.units, n.rows);
}

static void bias_gradient_reference(const struct operands *operands)
{
    const float *dy = operands->in[0].data, one = 1;
    float *db = operands->out[0].data;
    struct dense_sizes n = dense_sizes(&operands->in[0], &operands->out[0]);
    for (int64_t unit = 0; unit < n.units; unit++)
        db[unit] = dot(dy + unit, n.units, &one, 0, n.rows);
}

static double forward_flops(const struct operands *operands)
{
    return 2.0 * (double)tensor_count(&operands->in[0]) * (double)shape_last(&operands->out[0].shape);
}

static double input_gradient_flops(const struct operands *operands)
{
    return 2.0 * (double)tensor_count(&operands->out[0]) * (double)shape_last(&operands->in[0].shape);
}

static double weight_gradient_flops(const struct operands *operands)
{
    return 2.0 * (double)tensor_count(&operands->in[1]) * (double)shape_last(&operands->in[0].shape);
}

static const struct op op_input_gradient = {
    .name = "dense_input_gradient",
    .reference = input_gradient_reference,
    .flops = input_gradient_flops,
};
static const struct op op_weight_gradient = {
    .name = "dense_weight_gradient",
    .reference = weight_gradient_reference,
    .flops = weight_gradient_flops,
};
static const struct op op_bias_gradient = { .name = "dense_bias_gradient", .reference = bias_gradient_reference };

/* The input's gradient comes first: once it has read the weight, the optimizer can fuse with the weight's. */
static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    struct value *x = node->in[0], *w = node->in[1], *b = node->in[2];
    if (x->learns)
        dx[0] = graph_result_like(graph, graph_node(graph, &op_input_gradient, node->name, NULL, VALUES(dy, w)), x);
    if (w->learns)
        dx[1] = graph_result_like(graph, graph_node(graph, &op_weight_gradient, node->name, NULL, VALUES(dy, x)), w);
    if (b && b->learns)
        dx[2] = graph_result_like(graph, graph_node(graph, &op_bias_gradient, node->name, NULL, VALUES(dy)), b);
}

static void to_onnx(struct exported *to, const struct node *node)
{
    int rank = node->in[0]->tensor.shape.rank;
    enum export_layout layout = rank == RANK_SEQUENCES ? CHANNELS_LAST : CHANNELS_FIRST;
    const char *x = export_get(to, node->in[0], layout), *y;
    const char *w = export_get(to, node->in[1], layout), *b = export_get(to, node->in[2], layout);
    if (rank == RANK_SEQUENCES) {
        w = export_node(to, "Transpose", TENSORS(w), ATTRIBUTES(INTS_OF("perm", 1, 0)));
        y = export_node(to, "Add", TENSORS(export_node(to, "MatMul", TENSORS(x, w), NULL), b), NULL);
    } else {
        x = rank == RANK_FLAT ? x : export_node(to, "Flatten", TENSORS(x), NULL);
        y = export_node(to, "Gemm", TENSORS(x, w, b), ATTRIBUTES(INT_OF("transB", 1)));
    }
    export_result(to, node, layout, y);
}

static const struct op op_dense = {
    .name = "dense",
    .reference = forward_reference,
    .gradient = gradient,
    .flops = forward_flops,
    .to_onnx = to_onnx,
};

static struct value *new_weight(struct graph *graph, const char *owner, struct shape sample, int64_t units)
{
    int64_t inputs = shape_count(&sample);
    int channels_axis = sample.rank - 1, units_axis = sample.rank;
    struct shape shape = sample;
    shape.dims[shape.rank++] = units;
    struct value *w = graph_parameter(graph, owner, "weight", shape, inputs);

    /* PyTorch has a row for each unit, and flattens an image with its channels first. */
    w->saved.shape = SHAPE(units, inputs);
    w->saved.axes[0] = units_axis;
    w->saved.axes[1] = channels_axis;
    for (int axis = 0; axis < channels_axis; axis++)
        w->saved.axes[axis + 2] = axis;
    return w;
}

struct value *dense_apply(struct graph *graph, const char *name, struct value *x, struct value *w, struct value *b,
                          struct shape shape)
{
    return graph_result(graph, graph_node(graph, &op_dense, name, NULL, VALUES(x, w, b)), DTYPE_F32, shape);
}

struct value *dense_build(struct graph *graph, const char *name, struct value *x, int64_t units)
{
    const struct shape *shape = &x->tensor.shape;
    bool sequences = shape->rank == RANK_SEQUENCES;
    struct value *w = new_weight(graph, name, sequences ? SHAPE(shape_last(shape)) : shape_item(shape), units);
    struct value *b = graph_parameter(graph, name, "bias", SHAPE(units), 0);
    return dense_apply(graph, name, x, w, b,
                       sequences ? SHAPE(shape->dims[0], shape->dims[1], units) : SHAPE(shape->dims[0], units));
}

static struct err *build(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    *y = dense_build(graph, layer->name, x, (int64_t)layer->settings[DENSE_UNITS]);
    return NULL;
}

const struct layer_type layer_dense = {
    .form = {
        .name = "dense",
        .example = "dense: 100",
        .settings = { [DENSE_UNITS] = { "units", 1, DENSE_UNITS_MAX, .required = true, .whole = true, .or_classes = true } },
    },
    .build = build,
};
