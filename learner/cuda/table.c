#include "cuda/table.h"

#include "cuda/links.h"

/* The input's gradient goes first, since the rest of the backward pass waits for it. */
static void split_conv_gradient(const struct call *call, struct call *parts)
{
    parts[0] = parts[1] = *call;
    parts[0].stages[0].out[0].data = parts[0].stages[0].out[1].data = parts[0].workspace = NULL;
    parts[1].stages[0].out[2].data = NULL;
}

static bool takes_tail(const struct call *call)
{
    return call->n_stages == 1 || cuda_ends_pointwise(call);
}

static bool takes_tail_after_gate(const struct call *call)
{
    return call->n_stages == 2 || cuda_ends_pointwise(call);
}

#define ROW(...) (&(const struct cuda_kernel){ __VA_ARGS__ }.kernel)
#define ALONE(launcher, ...) ROW({ .ops = { __VA_ARGS__ } }, .launch = (launcher))
#define MANY(launcher, op) ROW({ .ops = { op } }, .launch_many = (launcher))
/* With any element-wise ops after it. */
#define TAILED(launcher, op) ROW({ .ops = { op, KERNEL_MORE }, .accepts = takes_tail }, .launch = (launcher))
#define GATED(launcher, op) \
    ROW({ .ops = { "relu_gradient", op, KERNEL_MORE }, .accepts = takes_tail_after_gate }, .launch = (launcher))
#define PRODUCT(launcher, op) \
    ROW({ .ops = { op, KERNEL_MORE }, .workspace = cuda_dense_workspace, .accepts = takes_tail }, .launch = (launcher))

const struct kernel *const cuda_kernels[] = {
    MANY(cuda_update, "adam"),
    TAILED(cuda_pointwise, "add"),
    ROW({ .ops = { "all_reduce_await" } }, .linked = true),
    ROW({ .ops = { "all_reduce_start" } }, .launch = cuda_all_reduce, .linked = true),
    ALONE(cuda_attention, "attention"),
    ROW({ .ops = { "attention_gradient" }, .workspace = cuda_attention_gradient_workspace },
        .launch = cuda_attention_gradient),
    TAILED(cuda_avg_pool, "avg_pool"),
    TAILED(cuda_avg_pool_gradient, "avg_pool_gradient"),
    TAILED(cuda_batch_norm, "batch_norm"),
    TAILED(cuda_batch_norm_frozen, "batch_norm_frozen"),
    TAILED(cuda_batch_norm_gradient, "batch_norm_gradient"),
    GATED(cuda_batch_norm_gradient, "batch_norm_gradient"),
    ALONE(cuda_pointwise_loss, "binary_cross_entropy"),
    ALONE(cuda_clip, "clip"),
    ALONE(cuda_collect, "collect"),
    TAILED(cuda_concatenate, "concatenate"),
    ALONE(cuda_conv, "conv"),
    ALONE(cuda_conv, "conv", "relu"),
    ROW({ .ops = { "conv_gradient" }, .workspace = cuda_conv_gradient_workspace }, .launch = cuda_conv_gradient,
        .split = split_conv_gradient),
    ALONE(cuda_cross_entropy, "cross_entropy"),
    ALONE(cuda_cross_entropy_gradient, "cross_entropy_gradient"),
    TAILED(cuda_curve, "curve"),
    TAILED(cuda_curve_gradient, "curve_gradient"),
    PRODUCT(cuda_dense, "dense"),
    ALONE(cuda_sum_rows, "dense_bias_gradient"),
    PRODUCT(cuda_dense_input_gradient, "dense_input_gradient"),
    PRODUCT(cuda_dense_weight_gradient, "dense_weight_gradient"),
    TAILED(cuda_pointwise, "dropout"),
    TAILED(cuda_embedding, "embedding"),
    ALONE(cuda_embedding_gradient, "embedding_gradient"),
    ALONE(cuda_gather, "gather"),
    TAILED(cuda_gather_pixels, "gather_pixels"),
    TAILED(cuda_pointwise, "gelu"),
    TAILED(cuda_pointwise, "gelu_gradient"),
    ALONE(cuda_highest, "highest"),
    TAILED(cuda_jitter, "jitter"),
    TAILED(cuda_layer_norm, "layer_norm"),
    TAILED(cuda_layer_norm_input_gradient, "layer_norm_input_gradient"),
    ALONE(cuda_layer_norm_weight_gradient, "layer_norm_weight_gradient"),
    TAILED(cuda_loss_gradient, "loss_gradient"),
    ALONE(cuda_matmul, "matmul"),
    TAILED(cuda_max_pool, "max_pool"),
    TAILED(cuda_max_pool_gradient, "max_pool_gradient"),
    GATED(cuda_max_pool_gradient, "max_pool_gradient"),
    TAILED(cuda_multiply, "multiply"),
    TAILED(cuda_positions, "positions"),
    ALONE(cuda_sum_rows, "positions_gradient"),
    TAILED(cuda_pointwise, "relu"),
    TAILED(cuda_pointwise, "relu_gradient"),
    MANY(cuda_update, "sgd"),
    TAILED(cuda_pointwise, "sigmoid"),
    TAILED(cuda_pointwise, "sigmoid_gradient"),
    TAILED(cuda_slice, "slice"),
    ALONE(cuda_softmax, "softmax"),
    ALONE(cuda_softmax_gradient, "softmax_gradient"),
    ALONE(cuda_spread, "spread"),
    ALONE(cuda_pointwise_loss, "squared_error"),
    MANY(cuda_squares, "squares"),
    ALONE(cuda_tally, "tally"),
    TAILED(cuda_pointwise, "tanh"),
    TAILED(cuda_pointwise, "tanh_gradient"),
    TAILED(cuda_transpose, "transpose"),
    ALONE(cuda_window_max, "window_max"),
    ALONE(cuda_window_max_gradient, "window_max_gradient"),
    NULL,
};
