#include "ops/attention.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "ops/dense.h"
#include "ops/export.h"

enum attention_setting { ATTENTION_HEADS, ATTENTION_CAUSAL };

/* Where one row of the weights has its operands. */
struct query {
    int64_t q, k, v; /* in qkv: its query, and the key and value of position 0 */
    int64_t stride;  /* between positions there */
    int64_t y;
    int64_t keys; /* that it sees */
};

static struct query query_at(const struct attention_attributes *n, int64_t row)
{
    int64_t position = row % n->length, head = row / n->length % n->heads, sample = row / n->length / n->heads;
    int64_t width = n->heads * n->head_size, first = sample * n->length * 3 * width + head * n->head_size;
    return (struct query){
        .q = first + position * 3 * width,
        .k = first + width,
        .v = first + 2 * width,
        .stride = 3 * width,
        .y = (sample * n->length + position) * width + head * n->head_size,
        .keys = n->causal ? position + 1 : n->length,
    };
}

static double dot(const float *a, const float *b, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static void add_scaled(float *to, double factor, const float *from, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

static void softmax(float *row, int64_t count)
{
    double top = row[0], sum = 0;
    for (int64_t i = 1; i < count; i++)
        top = fmax(top, row[i]);
    for (int64_t i = 0; i < count; i++)
        sum += exp(row[i] - top);
    for (int64_t i = 0; i < count; i++)
        row[i] = exp(row[i] - top) / sum;
}

static void forward_reference(const struct operands *operands)
{
    const struct attention_attributes *n = operands->attributes;
    const float *qkv = operands->in[0].data;
    float *y = memset(operands->out[0].data, 0, tensor_bytes(&operands->out[0]));
    float *weights = memset(operands->out[1].data, 0, tensor_bytes(&operands->out[1]));
    for (int64_t row = 0; row < n->samples * n->heads * n->length; row++, weights += n->length) {
        struct query at = query_at(n, row);
        for (int64_t key = 0; key < at.keys; key++)
            weights[key] = dot(qkv + at.q, qkv + at.k + key * at.stride, n->head_size) / sqrt((double)n->head_size);
        softmax(weights, at.keys);
        for (int64_t key = 0; key < at.keys; key++)
            add_scaled(y + at.y, weights[key], qkv + at.v + key * at.stride, n->head_size);
    }
}

static void gradient_reference(const struct operands *operands)
{
    const struct attention_attributes *n = operands->attributes;
    const float *dy = operands->in[0].data, *qkv = operands->in[1].data, *weights = operands->in[2].data;
    float *dqkv = memset(operands->out[0].data, 0, tensor_bytes(&operands->out[0]));
    for (int64_t row = 0; row < n->samples * n->heads * n->length; row++, weights += n->length) {
        struct query at = query_at(n, row);
        double mean = 0;
        for (int64_t key = 0; key < at.keys; key++)
            mean += weights[key] * dot(dy + at.y, qkv + at.v + key * at.stride, n->head_size);
        for (int64_t key = 0; key < at.keys; key++) {
            int64_t k = at.k + key * at.stride, v = at.v + key * at.stride;
            double dscore = weights[key] * (dot(dy + at.y, qkv + v, n->head_size) - mean) / sqrt((double)n->head_size);
            add_scaled(dqkv + at.q, dscore, qkv + k, n->head_size);
            add_scaled(dqkv + k, dscore, qkv + at.q, n->head_size);
            add_scaled(dqkv + v, weights[key], dy + at.y, n->head_size);
        }
    }
}

static void mask_weights(const struct operands *operands)
{
    const struct attention_attributes *n = operands->attributes;
    float *weights = operands->in[2].data;
    for (int64_t row = 0; row < n->samples * n->heads * n->length; row++, weights += n->length)
        for (int64_t key = query_at(n, row).keys; key < n->length; key++)
            weights[key] = 0;
}

static double forward_flops(const struct operands *operands)
{
    const struct attention_attributes *n = operands->attributes;
    return 4.0 * (double)tensor_count(&operands->out[0]) * (double)n->length;
}

static double gradient_flops(const struct operands *operands)
{
    const struct attention_attributes *n = operands->attributes;
    return 8.0 * (double)tensor_count(&operands->in[0]) * (double)n->length;
}

static const struct op op_gradient = {
    .name = "attention_gradient",
    .reference = gradient_reference,
    .flops = gradient_flops,
    .make_lawful = mask_weights,
};

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    struct node *back =
        graph_node(graph, &op_gradient, node->name, node->attributes, VALUES(dy, node->in[0], node->out[1]));
    dx[0] = graph_result_like(graph, back, node->in[0]);
}

/* A size of 0 keeps the axis as it is. */
static const char *reshaped(struct exported *to, const char *x, struct export_literal shape)
{
    return export_node(to, "Reshape", TENSORS(x, export_constant(to, shape)), NULL);
}

static const char *part_of(struct exported *to, const char *qkv, int part, struct export_literal order)
{
    const char *index = export_constant(to, INT_OF("part", part));
    const char *picked = export_node(to, "Gather", TENSORS(qkv, index), ATTRIBUTES(INT_OF("axis", 2)));
    return export_node(to, "Transpose", TENSORS(picked), ATTRIBUTES(order));
}

/* Minus infinity above the diagonal. It is computed, since for a long context it would outweigh the weights. */
static const char *causal_mask(struct exported *to, int64_t length)
{
    const char *never = export_constant(to, FLOAT_OF("never", -INFINITY));
    const char *square = export_constant(to, INTS_OF("square", length, length));
    const char *diagonal = export_constant(to, INT_OF("diagonal", 1));
    return export_node(to, "Trilu", TENSORS(export_node(to, "Expand", TENSORS(never, square), NULL), diagonal), NULL);
}

static void to_onnx(struct exported *to, const struct node *node)
{
    const struct attention_attributes *n = node->attributes;
    const char *qkv =
        reshaped(to, export_get(to, node->in[0], CHANNELS_LAST), INTS_OF("heads", 0, 0, 3, n->heads, n->head_size));
    const char *q = part_of(to, qkv, 0, INTS_OF("perm", 0, 2, 1, 3));
    const char *k = part_of(to, qkv, 1, INTS_OF("perm", 0, 2, 3, 1));
    const char *v = part_of(to, qkv, 2, INTS_OF("perm", 0, 2, 1, 3));
    const char *scale = export_constant(to, FLOAT_OF("scale", 1 / sqrt((double)n->head_size)));
    const char *scores = export_node(to, "Mul", TENSORS(export_node(to, "MatMul", TENSORS(q, k), NULL), scale), NULL);
    if (n->causal)
        scores = export_node(to, "Add", TENSORS(scores, causal_mask(to, n->length)), NULL);
    const char *y = export_node(to, "MatMul", TENSORS(export_node(to, "Softmax", TENSORS(scores), NULL), v), NULL);
    y = export_node(to, "Transpose", TENSORS(y), ATTRIBUTES(INTS_OF("perm", 0, 2, 1, 3)));
    export_result(to, node, CHANNELS_LAST, reshaped(to, y, INTS_OF("joined", 0, 0, n->heads * n->head_size)));
}

static const struct op op_attention = {
    .name = "attention",
    .reference = forward_reference,
    .gradient = gradient,
    .flops = forward_flops,
    .to_onnx = to_onnx,
};

struct value *attention_apply(struct graph *graph, const char *name, struct value *qkv, struct attention_attributes n)
{
    struct node *node = graph_node(graph, &op_attention, name, arena_copy(graph->arena, &n, sizeof n), VALUES(qkv));
    struct value *mixed = graph_result(graph, node, DTYPE_F32, SHAPE(n.samples, n.length, n.heads * n.head_size));
    graph_result(graph, node, DTYPE_F32, SHAPE(n.samples, n.heads, n.length, n.length));
    return mixed;
}

static struct err *build(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    TRY(require_sequence(graph, "attention", x));
    const int64_t *dims = x->tensor.shape.dims, heads = (int64_t)layer->settings[ATTENTION_HEADS];
    if (dims[2] % heads != 0)
        return err_new(ERR_INVALID,
                       "%" PRId64 " heads cannot share a width of %" PRId64 "; use a number that divides it", heads,
                       dims[2]);
    if (dims[1] > ATTENTION_LENGTH_MAX)
        return err_new(ERR_INVALID, "a sequence of %" PRId64 " is over attention's limit of %d; use a shorter context",
                       dims[1], ATTENTION_LENGTH_MAX);
    struct attention_attributes sizes = { dims[0], dims[1], heads, dims[2] / heads,
                                          layer->settings[ATTENTION_CAUSAL] != 0 };
    struct value *qkv = dense_build(graph, arena_printf(graph->arena, "%s.qkv", layer->name), x, 3 * dims[2]);
    struct value *mixed = attention_apply(graph, layer->name, qkv, sizes);
    *y = dense_build(graph, arena_printf(graph->arena, "%s.out", layer->name), mixed, dims[2]);
    return NULL;
}

const struct layer_type layer_attention = {
    .form = {
        .name = "attention",
        .example = "attention: {heads: 4}",
        .settings = {
            [ATTENTION_HEADS] = { "heads", 1, 1024, .required = true, .whole = true },
            [ATTENTION_CAUSAL] = { "causal", .fallback = 1, .flag = true },
        },
    },
    .build = build,
};
