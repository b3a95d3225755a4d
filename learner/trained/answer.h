/* What a model's outputs mean, which its loss and its labels decide. */
#pragma once

#include "trained/predictor.h"

/* Adds to the object `answer` what sample `index` of the last run came to: "class" and "probability", each a list if a
 * sample has several labels; "probabilities" for several of yes or no; or "outputs" for amounts, and if `raw`. */
void answer_fill(json_t *answer, const struct predictor *predictor, enum labels_wanted wanted, int64_t index, bool raw);

/* Draws from the softmax of scores / temperature. `chance` is from 0 to below 1. A temperature of 0 takes the best. */
int64_t answer_draw(const float *scores, int64_t classes, double temperature, double chance);
