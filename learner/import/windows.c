/* Convolution and pooling. A file's images have their channels first, and ours last, which the views alone know. */
#include <inttypes.h>

#include "import/rules.h"
#include "ops/avg_pool.h"
#include "ops/conv.h"
#include "ops/max_pool.h"
#include "ops/window_max.h"

struct window {
    struct window_attributes steps;
    int64_t padding_after[2], out[2];
    bool overhangs; /* the padding, since its size was rounded up */
};

static bool has_other_than(const Onnx__NodeProto *node, const char *name, int64_t number)
{
    const Onnx__AttributeProto *list = proto_attribute(node, name);
    for (size_t i = 0; list && i < list->n_ints; i++)
        if (list->ints[i] != number)
            return true;
    return false;
}

static bool is_uneven(const Onnx__NodeProto *node, const char *name)
{
    const Onnx__AttributeProto *list = proto_attribute(node, name);
    return list && list->n_ints > 0 && has_other_than(node, name, list->ints[0]);
}

const char *window_lacks(const Onnx__NodeProto *node)
{
    const Onnx__AttributeProto *list = proto_attribute(node, "kernel_shape") ?: proto_attribute(node, "strides");
    if (list && list->n_ints != 2)
        return "of other than two dimensions";
    return has_other_than(node, "dilations", 1) ? "dilated" : NULL;
}

const char *conv_lacks(const Onnx__NodeProto *node)
{
    return window_lacks(node) ?: is_uneven(node, "kernel_shape") || is_uneven(node, "strides") ? "not square" : NULL;
}

const char *average_pool_lacks(const Onnx__NodeProto *node)
{
    bool padded = has_other_than(node, "pads", 0) || proto_says(node, "auto_pad", "SAME_UPPER") ||
                  proto_says(node, "auto_pad", "SAME_LOWER");
    return conv_lacks(node) ?: padded && !proto_int(node, "count_include_pad", 0) ? "without count_include_pad" : NULL;
}

static struct err *check_images(const struct lowering *to, const struct term *x)
{
    if (term_rank(x) != RANK_IMAGES || !x->batched || x->view.dims.sizes[0] != to->file->samples)
        return err_new(ERR_INVALID, "it needs one image for each sample, but its input is %s", term_text(to, x));
    return NULL;
}

static void fit_window(const Onnx__NodeProto *node, struct window *window, int axis, int64_t length)
{
    int64_t size = window->steps.size[axis], stride = window->steps.stride[axis];
    int64_t *before = &window->steps.padding[axis], *after = &window->padding_after[axis];
    bool lower = proto_says(node, "auto_pad", "SAME_LOWER");
    if (lower || proto_says(node, "auto_pad", "SAME_UPPER")) {
        int64_t both = MAX((divide_up(length, stride) - 1) * stride + size - length, 0);
        *before = (both + lower) / 2;
        *after = both - *before;
    }
    int64_t slack = length + *before + *after - size;
    window->out[axis] = slack < 0 ? 0 : slack / stride + 1;
    if (proto_int(node, "ceil_mode", 0) && slack % stride != 0 && window->out[axis] * stride < length + *before) {
        window->out[axis]++;
        window->overhangs = true;
    }
}

/* `size` is that of the weights, or NULL for a pool. */
static struct err *read_window(struct lowering *to, const struct term *x, const int64_t *size, struct window *window)
{
    struct dims sizes, strides, pads;
    *window = (struct window){ 0 };
    TRY(check_images(to, x));
    TRY(setting_list(to, NULL, "kernel_shape", &sizes));
    TRY(setting_list(to, NULL, "strides", &strides));
    TRY(setting_list(to, NULL, "pads", &pads));
    for (int axis = 0; axis < 2; axis++) {
        int64_t own = window->steps.size[axis] = size ? size[axis] : sizes.sizes[axis];
        int64_t stride = window->steps.stride[axis] = strides.rank > 0 ? strides.sizes[axis] : 1;
        int64_t before = window->steps.padding[axis] = pads.sizes[axis];
        int64_t after = window->padding_after[axis] = pads.sizes[axis + 2];
        if (MIN(own, stride) < 1 || MIN(before, after) < 0 ||
            MAX(MAX(own, stride), MAX(before, after)) > DIMS_COUNT_MAX)
            return err_new(ERR_INVALID, "its window's size, stride or padding is absurd");
        fit_window(to->step->node, window, axis, x->view.dims.sizes[axis + 2]);
        if (window->out[axis] == 0)
            return err_new(ERR_INVALID, "a window of %" PRId64 " does not fit its input, %s", own, term_text(to, x));
    }
    return NULL;
}

static struct err *take_images(struct lowering *to, struct term x, struct value **images)
{
    TRY(term_transpose(to, &x, (int[]){ 0, 2, 3, 1 }));
    const int64_t *sizes = x.view.dims.sizes;
    struct placing placing = { view_of_samples(x.view.dims, sizes[0]), true,
                               .shape = SHAPE(to->samples, sizes[1], sizes[2], sizes[3]) };
    return term_place(to, x, placing, images);
}

static struct err *give_images(struct lowering *to, struct value *images, struct term *out)
{
    struct dims dims = dims_of_shape(&images->tensor.shape);
    dims.sizes[0] = to->file->samples;
    TRY(term_check_dims(to, &dims));
    *out = term_of_value(images, view_of_samples(dims, dims.sizes[0]), true);
    return term_transpose(to, out, (int[]){ 0, 3, 1, 2 });
}

static bool has_padding(const struct window *window, int64_t padding)
{
    return window->steps.padding[0] == padding && window->steps.padding[1] == padding &&
           window->padding_after[0] == padding && window->padding_after[1] == padding;
}

/* `in` are the images, the weights and the bias. Padding that the op does not have is added first. */
static struct err *convolve(struct lowering *to, struct term *in, const struct window *window, struct term *out)
{
    const struct dims w = term_dims(&in[1]);
    int64_t filters = w.sizes[0], size = w.sizes[2], stride = window->steps.stride[0];
    if (size != w.sizes[3] || stride != window->steps.stride[1] || window->overhangs ||
        MAX(size, stride) > CONV_SIZE_MAX || filters > CONV_FILTERS_MAX)
        return err_new(ERR_INVALID,
                       "its window must be square and end within the padding, with a size and stride of up "
                       "to %d, and at most %d filters",
                       CONV_SIZE_MAX, CONV_FILTERS_MAX);
    bool centred = size % 2 == 1 && has_padding(window, size / 2);
    const int64_t *before = window->steps.padding, *after = window->padding_after;
    TRY(centred ? NULL : term_pad(to, &in[0], (int64_t[]){ 0, 0, before[0], before[1], 0, 0, after[0], after[1] }));

    struct value *x, *weights, *bias;
    TRY(take_images(to, in[0], &x));
    TRY(term_transpose(to, &in[1], (int[]){ 2, 3, 1, 0 }));
    TRY(term_place_weights(to, in[1], SHAPE(size, size, w.sizes[1], filters),
                           start_for_inputs(size * size * w.sizes[1]), &weights));
    TRY(term_place_weights(to, in[2], SHAPE(filters), START_ZERO, &bias));
    struct conv_attributes steps = { stride, centred ? size / 2 : 0 };
    return give_images(to, conv_apply(to->graph, to->step->name, x, weights, bias, steps), out);
}

struct err *lower_conv(struct lowering *to, struct term *in, struct term *out)
{
    const struct dims w = term_dims(&in[1]);
    int64_t groups = proto_int(to->step->node, "group", 1);
    struct window window;
    TRY(check_images(to, &in[0]));
    if (w.rank != 4 || groups < 1 || w.sizes[0] % groups != 0 || w.sizes[1] * groups != in[0].view.dims.sizes[1])
        return err_new(ERR_INVALID, "weights of %s in %" PRId64 " groups do not fit its input, %s",
                       term_text(to, &in[1]), groups, term_text(to, &in[0]));
    TRY(read_window(to, &in[0], w.sizes + 2, &window));
    if (term_is_uniform(&in[2], &(double){ 0 }) && term_number(&in[2], 0) == 0) /* as one exporter writes none */
        in[2].kind = TERM_ABSENT;
    return convolve(to, in, &window, out);
}

/* Whether it is what a model file's pooling layers do. */
static bool is_tiling(const struct window *window)
{
    const int64_t *size = window->steps.size, *stride = window->steps.stride;
    return size[0] == size[1] && stride[0] == size[0] && stride[1] == size[0] && size[0] <= MAX_POOL_SIZE_MAX &&
           has_padding(window, 0) && !window->overhangs;
}

static struct err *pool_tiles(struct lowering *to, const struct term *x, const struct layer_type *type, int64_t size,
                              struct term *out)
{
    struct value *images;
    TRY(take_images(to, *x, &images));
    TRY(type->build(to->graph, &(struct layer){ to->step->name, .settings = &(double){ (double)size } }, images,
                    &images));
    return give_images(to, images, out);
}

static struct err *pool_windows(struct lowering *to, const struct term *x, const struct window *window,
                                struct term *out)
{
    struct value *images;
    for (int axis = 0; axis < 2; axis++)
        if (MAX(window->steps.padding[axis], window->padding_after[axis]) >= window->steps.size[axis])
            return err_new(ERR_INVALID, "its padding is as wide as its window");
    TRY(take_images(to, *x, &images));
    return give_images(
        to, window_max_apply(to->graph, to->step->name, images, window->steps, window->out[0], window->out[1]), out);
}

struct err *lower_max_pool(struct lowering *to, struct term *in, struct term *out)
{
    struct window window;
    TRY(read_window(to, &in[0], NULL, &window));
    return is_tiling(&window) ? pool_tiles(to, in, &layer_max_pool, window.steps.size[0], out)
                              : pool_windows(to, in, &window, out);
}

struct err *lower_global_max_pool(struct lowering *to, struct term *in, struct term *out)
{
    const int64_t *sizes = in[0].view.dims.sizes;
    TRY(check_images(to, &in[0]));
    return pool_windows(to, in, &(struct window){ { { sizes[2], sizes[3] }, .stride = { 1, 1 } }, .out = { 1, 1 } },
                        out);
}

struct err *lower_global_average_pool(struct lowering *to, struct term *in, struct term *out)
{
    *out = in[0];
    return term_sum(to, out, INPUTS_FROM(2), true);
}

/* Windows that overlap or are padded make a convolution of each channel with constant weights. */
struct err *lower_average_pool(struct lowering *to, struct term *in, struct term *out)
{
    struct window window;
    TRY(read_window(to, &in[0], NULL, &window));
    const int64_t *sizes = in[0].view.dims.sizes, *size = window.steps.size;
    if (size[0] == sizes[2] && size[1] == sizes[3] && has_padding(&window, 0))
        return lower_global_average_pool(to, in, out);
    if (is_tiling(&window))
        return pool_tiles(to, in, &layer_avg_pool, size[0], out);
    struct term operands[] = { in[0], term_scalar(to, 1 / (double)(size[0] * size[1])), { .kind = TERM_ABSENT } };
    TRY(term_broadcast(to, &operands[1], DIMS(sizes[1], 1, size[0], size[1])));
    return convolve(to, operands, &window, out);
}
