/* The optimizers, with PyTorch's arithmetic. They update their outputs in place. If there is a `scale`, the gradient is
 * first multiplied by it. AdamW is the op adam with a decay.
 *
 *   sgd   (gradient, learning_rate, step, [scale]) -> parameter, and velocity unless the momentum is 0
 *   adam  (gradient, learning_rate, step, [scale]) -> parameter, mean, variance */
#pragma once

#include "ops/catalog.h"

struct sgd_attributes {
    float momentum;
    float l2; /* this much of the parameter is added to its gradient */
};

struct adam_attributes {
    double beta1, beta2, epsilon;
    float l2;
    float decay; /* this much of the parameter, times the learning rate, is taken from it first */
};

extern const struct optimizer_type optimizer_sgd, optimizer_adam, optimizer_adamw;
