#include "ops/catalog.h"

#include "ops/conv.h"
#include "ops/cross_entropy.h"
#include "ops/dense.h"
#include "ops/dropout.h"
#include "ops/max_pool.h"
#include "ops/optimizers.h"
#include "ops/relu.h"

const struct form *const catalog_layers[] = {
    &layer_conv.form, &layer_dense.form, &layer_dropout.form, &layer_max_pool.form, &layer_relu.form, NULL,
};

const struct form *const catalog_losses[] = { &loss_cross_entropy.form, NULL };

const struct form *const catalog_optimizers[] = { &optimizer_adam.form, &optimizer_sgd.form, NULL };
