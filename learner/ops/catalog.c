#include "ops/catalog.h"

#include "ops/activations.h"
#include "ops/add.h"
#include "ops/attention.h"
#include "ops/avg_pool.h"
#include "ops/batch_norm.h"
#include "ops/concatenate.h"
#include "ops/conv.h"
#include "ops/cross_entropy.h"
#include "ops/dense.h"
#include "ops/dropout.h"
#include "ops/embedding.h"
#include "ops/flatten.h"
#include "ops/jitter.h"
#include "ops/layer_norm.h"
#include "ops/max_pool.h"
#include "ops/optimizers.h"
#include "ops/pointwise_losses.h"
#include "ops/relu.h"

const struct form *const catalog_layers[] = {
    &layer_add.form,         &layer_attention.form,   &layer_avg_pool.form,
    &layer_batch_norm.form,  &layer_concatenate.form, &layer_conv.form,
    &layer_dense.form,       &layer_dropout.form,     &layer_embedding.form,
    &layer_flatten.form,     &layer_gelu.form,        &layer_global_pool.form,
    &layer_layer_norm.form,  &layer_max_pool.form,    &layer_positions.form,
    &layer_random_crop.form, &layer_random_flip.form, &layer_relu.form,
    &layer_sigmoid.form,     &layer_tanh.form,        NULL,
};

const struct form *const catalog_losses[] = {
    &loss_cross_entropy.form,
    &loss_binary_cross_entropy.form,
    &loss_squared_error.form,
    NULL,
};

const struct form *const catalog_optimizers[] = { &optimizer_adam.form, &optimizer_adamw.form, &optimizer_sgd.form,
                                                  NULL };
