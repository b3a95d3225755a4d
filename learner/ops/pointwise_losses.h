/* Losses that hold each output against a label of its own, averaged over the labels that do not pad. Labels are i32 or
 * floats. `slopes` is the loss's gradient, which costs next to nothing on the way.
 *
 *   binary_cross_entropy  (scores, labels)  -> loss, slopes; a score is a logit, and a label from 0 to 1
 *   squared_error         (outputs, labels) -> loss, slopes
 *   loss_gradient         (dloss, slopes)   -> their product */
#pragma once

#include "ops/catalog.h"

extern const struct loss_type loss_binary_cross_entropy, loss_squared_error;
