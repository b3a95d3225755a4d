#include "ops/conv.h"

#include <inttypes.h>
#include <string.h>

#include "ops/export.h"

enum conv_setting { CONV_FILTERS, CONV_SIZE, CONV_STRIDE, CONV_PADDING, CONV_GROUPS, CONV_BIAS };
enum conv_padding { PADDING_SAME, PADDING_VALID };

/* What one output pixel multiplies by one channel in one cell of the window. */
struct tap {
    int64_t x;                        /* -1 in the padding */
    int64_t w;                        /* the weight of filter 0 */
    int64_t first_filter, end_filter; /* of the channel's group */
};

static struct tap tap_at(const struct conv_sizes *n, int64_t pixel, int64_t tap)
{
    int64_t image = pixel / n->out_width / n->out_height, cell = tap / n->channels, channel = tap % n->channels;
    int64_t row = pixel / n->out_width % n->out_height * n->stride + cell / n->size - n->padding;
    int64_t column = pixel % n->out_width * n->stride + cell % n->size - n->padding;
    int64_t channels = n->channels / n->groups, filters = n->filters / n->groups, group = channel / channels;
    bool inside = row >= 0 && row < n->height && column >= 0 && column < n->width;
    return (struct tap){
        .x = inside ? ((image * n->height + row) * n->width + column) * n->channels + channel : -1,
        .w = (cell * channels + channel % channels) * n->filters,
        .first_filter = group * filters,
        .end_filter = (group + 1) * filters,
    };
}

static void forward_reference(const struct operands *operands)
{
    const float *x = operands->in[0].data, *w = operands->in[1].data, *b = operands->in[2].data;
    float *y = operands->out[0].data;
    struct conv_sizes n = conv_sizes(operands->attributes, &operands->in[0], &operands->in[1]);
    for (int64_t pixel = 0; pixel < n.images * n.out_height * n.out_width; pixel++, y += n.filters) {
        for (int64_t f = 0; f < n.filters; f++)
            y[f] = b ? b[f] : 0;
        for (int64_t tap = 0; tap < n.size * n.size * n.channels; tap++) {
            struct tap at = tap_at(&n, pixel, tap);
            for (int64_t f = at.first_filter; at.x >= 0 && f < at.end_filter; f++)
                y[f] += x[at.x] * w[at.w + f];
        }
    }
}

static void gradient_reference(const struct operands *operands)
{
    const float *dy = operands->in[0].data, *x = operands->in[1].data, *w = operands->in[2].data;
    float *dw = operands->out[0].data, *db = operands->out[1].data, *dx = operands->out[2].data;
    struct conv_sizes n = conv_sizes(operands->attributes, &operands->in[1], &operands->in[2]);
    for (int i = 0; i < operands->n_out; i++)
        memset(operands->out[i].data, 0, tensor_bytes(&operands->out[i]));
    for (int64_t pixel = 0; pixel < n.images * n.out_height * n.out_width; pixel++, dy += n.filters) {
        for (int64_t f = 0; f < n.filters; f++)
            db[f] += dy[f];
        for (int64_t tap = 0; tap < n.size * n.size * n.channels; tap++) {
            struct tap at = tap_at(&n, pixel, tap);
            for (int64_t f = at.first_filter; at.x >= 0 && f < at.end_filter; f++) {
                dw[at.w + f] += dy[f] * x[at.x];
                if (dx)
                    dx[at.x] += dy[f] * w[at.w + f];
            }
        }
    }
}

static double product_flops(const struct tensor *y, const struct tensor *w)
{
    return 2.0 * (double)tensor_count(y) * (double)tensor_count(w) / (double)shape_last(&w->shape);
}

static double forward_flops(const struct operands *operands)
{
    return product_flops(&operands->out[0], &operands->in[1]);
}

static double gradient_flops(const struct operands *operands)
{
    return (operands->n_out - 1) * product_flops(&operands->in[0], &operands->in[2]);
}

static const struct op op_gradient = {
    .name = "conv_gradient",
    .reference = gradient_reference,
    .flops = gradient_flops,
};

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    struct value *x = node->in[0], *w = node->in[1];
    struct node *back = graph_node(graph, &op_gradient, node->name, node->attributes, VALUES(dy, x, w));
    dx[1] = graph_result_like(graph, back, w);
    dx[2] = graph_result(graph, back, DTYPE_F32, SHAPE(shape_last(&w->tensor.shape)));
    if (x->learns)
        dx[0] = graph_result_like(graph, back, x);
}

static void to_onnx(struct exported *to, const struct node *node)
{
    struct conv_sizes n = conv_sizes(node->attributes, &node->in[0]->tensor, &node->in[1]->tensor);
    export_as(to, node, CHANNELS_FIRST, "Conv",
              ATTRIBUTES(INTS_OF("kernel_shape", n.size, n.size), INTS_OF("strides", n.stride, n.stride),
                         INTS_OF("pads", n.padding, n.padding, n.padding, n.padding), INT_OF("group", n.groups)));
}

static const struct op op_conv = {
    .name = "conv",
    .reference = forward_reference,
    .gradient = gradient,
    .flops = forward_flops,
    .to_onnx = to_onnx,
};

struct value *conv_apply(struct graph *graph, const char *name, struct value *x, struct value *w, struct value *b,
                         struct conv_attributes steps)
{
    struct conv_sizes n = conv_sizes(&steps, &x->tensor, &w->tensor);
    struct node *node =
        graph_node(graph, &op_conv, name, arena_copy(graph->arena, &steps, sizeof steps), VALUES(x, w, b));
    return graph_result(graph, node, DTYPE_F32, SHAPE(n.images, n.out_height, n.out_width, n.filters));
}

static struct err *check_window(const struct shape *x, int64_t size, bool same)
{
    if (same && size % 2 == 0)
        return err_new(ERR_INVALID,
                       "a size of %" PRId64 " has no centre to pad around; use an odd size, or add "
                       "`padding: valid`",
                       size);
    if (!same && size > MIN(x->dims[1], x->dims[2]))
        return err_new(ERR_INVALID,
                       "a size of %" PRId64 " does not fit its %" PRId64 "x%" PRId64 " input; use a "
                       "smaller size, or `padding: same`",
                       size, x->dims[1], x->dims[2]);
    return NULL;
}

static struct err *build(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    int64_t filters = (int64_t)layer->settings[CONV_FILTERS], size = (int64_t)layer->settings[CONV_SIZE];
    bool same = layer->settings[CONV_PADDING] == PADDING_SAME;
    TRY(require_image("conv", x));
    TRY(check_window(&x->tensor.shape, size, same));
    int64_t groups = (int64_t)layer->settings[CONV_GROUPS], channels = shape_last(&x->tensor.shape) / groups;
    if (channels * groups != shape_last(&x->tensor.shape) || filters % groups != 0)
        return err_new(ERR_INVALID,
                       "%" PRId64 " groups cannot share %" PRId64 " channels and %" PRId64
                       " filters; use a number that "
                       "divides both",
                       groups, shape_last(&x->tensor.shape), filters);

    struct value *w =
        graph_parameter(graph, layer->name, "weight", SHAPE(size, size, channels, filters), size * size * channels);
    struct value *b =
        layer->settings[CONV_BIAS] ? graph_parameter(graph, layer->name, "bias", SHAPE(filters), 0) : NULL;
    w->saved.shape = SHAPE(filters, channels, size, size);
    memcpy(w->saved.axes, (int[]){ 3, 2, 0, 1 }, 4 * sizeof(int));

    struct conv_attributes steps = { (int64_t)layer->settings[CONV_STRIDE], same ? size / 2 : 0 };
    *y = conv_apply(graph, layer->name, x, w, b, steps);
    return NULL;
}

static const char *const paddings[] = { [PADDING_SAME] = "same", [PADDING_VALID] = "valid", NULL };

const struct layer_type layer_conv = {
    .form = {
        .name = "conv",
        .example = "conv: {filters: 32, size: 3}",
        .settings = {
            [CONV_FILTERS] = { "filters", 1, CONV_FILTERS_MAX, .required = true, .whole = true },
            [CONV_SIZE] = { "size", 1, CONV_SIZE_MAX, .required = true, .whole = true },
            [CONV_STRIDE] = { "stride", 1, CONV_SIZE_MAX, .fallback = 1, .whole = true },
            [CONV_PADDING] = { "padding", .fallback = PADDING_SAME, .choices = paddings },
            [CONV_GROUPS] = { "groups", 1, CONV_FILTERS_MAX, .fallback = 1, .whole = true },
            [CONV_BIAS] = { "bias", .fallback = 1, .flag = true },
        },
    },
    .build = build,
};
