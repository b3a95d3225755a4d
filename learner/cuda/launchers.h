/* The functions that launch kernels, on the card's present lane. They neither wait nor allocate, so they can be
 * recorded, and they leave a failure with the card. table.c says which chains of ops each one runs. */
#pragma once

#include "cuda/card.h"

enum { LAUNCH_MANY_MAX = 80 }; /* tensors whose descriptions fit in one kernel's arguments */

typedef void launcher(struct card *card, const struct call *call);
/* For up to LAUNCH_MANY_MAX calls that do not depend on each other. */
typedef void many_launcher(struct card *card, const struct call *calls, size_t count);
typedef size_t workspace_size(const struct device *device, const struct call *call);

launcher cuda_attention, cuda_attention_gradient;
launcher cuda_avg_pool, cuda_avg_pool_gradient, cuda_max_pool, cuda_max_pool_gradient;
launcher cuda_batch_norm, cuda_batch_norm_frozen, cuda_batch_norm_gradient;
launcher cuda_clip;
launcher cuda_concatenate, cuda_gather, cuda_gather_pixels, cuda_jitter, cuda_slice, cuda_transpose;
launcher cuda_conv, cuda_conv_gradient;
launcher cuda_cross_entropy, cuda_cross_entropy_gradient, cuda_loss_gradient, cuda_pointwise_loss, cuda_tally;
launcher cuda_dense, cuda_dense_input_gradient, cuda_dense_weight_gradient;
launcher cuda_embedding, cuda_embedding_gradient, cuda_positions;
launcher cuda_layer_norm, cuda_layer_norm_input_gradient, cuda_layer_norm_weight_gradient;
launcher cuda_pointwise, cuda_sum_rows;
launcher cuda_collect, cuda_curve, cuda_curve_gradient, cuda_matmul, cuda_multiply, cuda_spread;
launcher cuda_highest, cuda_softmax, cuda_softmax_gradient, cuda_window_max, cuda_window_max_gradient;
many_launcher cuda_squares, cuda_update;

workspace_size cuda_attention_gradient_workspace, cuda_conv_gradient_workspace, cuda_dense_workspace;

/* Whether a call's last op works element by element, so that the kernel before it can apply it to what it stores. */
bool cuda_ends_pointwise(const struct call *call);
/* Adds `bias`, unless it is NULL, to a product that lies in the call's result, and applies the call's other stages. */
void cuda_finish_product(struct card *card, const struct call *call, const float *bias);
/* Rounds two tensors to bf16. */
void cuda_narrow(struct card *card, const struct tensor *from, uint16_t *const *to);

/* Writes the architecture that the running code was built for. */
void cuda_tell_architecture(struct card *card, int *to);

/* Small uploads. */
struct parcel {
    uint32_t n_parts, n_words;
    struct parcel_part {
        uint32_t *to;
        uint32_t first, count; /* in `words` */
    } parts[8];
    uint32_t words[768];
};

void cuda_deliver(struct card *card, const struct parcel *parcel);
