/* The optimizers, with PyTorch's arithmetic. They update their outputs in place.
 *
 *   sgd   (gradient, learning_rate, step) -> parameter, and velocity unless the momentum is 0
 *   adam  (gradient, learning_rate, step) -> parameter, mean, variance */
#pragma once

#include "ops/catalog.h"

struct sgd_attributes {
    float momentum;
};

struct adam_attributes {
    double beta1, beta2, epsilon;
};

extern const struct optimizer_type optimizer_sgd, optimizer_adam;
