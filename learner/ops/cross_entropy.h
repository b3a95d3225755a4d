/* Softmax and negative log-likelihood, averaged over the i32 labels that are not negative. The scores have one more
 * axis than the labels.
 *
 *   cross_entropy           (scores, labels)               -> loss, probabilities
 *   cross_entropy_gradient  (dloss, probabilities, labels) -> dscores */
#pragma once

#include "ops/catalog.h"

extern const struct loss_type loss_cross_entropy;
