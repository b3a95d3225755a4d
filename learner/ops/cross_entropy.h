/* Softmax and negative log-likelihood, averaged over the samples whose i32 label is not negative.
 *
 *   cross_entropy           (scores, labels)               -> loss, probabilities
 *   cross_entropy_gradient  (dloss, probabilities, labels) -> dscores */
#pragma once

#include "ops/catalog.h"

extern const struct loss_type loss_cross_entropy;
