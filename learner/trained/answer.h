/* What a model's outputs mean, which its loss and its labels decide. */
#pragma once

#include "trained/predictor.h"

enum meaning {
    MEANS_CLASSES, /* scores, from which a class is chosen for each label of the sample */
    MEANS_CHANCES, /* each is the score of a yes or no of its own */
    MEANS_AMOUNTS,
};

enum meaning answer_meaning(const struct predictor *predictor);
/* How many scores one label has, if they mean classes. A lone score is that of class 1 against class 0. */
int64_t answer_scores(const struct predictor *predictor);

/* These take the scores of one label. */
int64_t answer_class(const float *scores, int64_t count);
/* Of that class. */
double answer_probability(const float *scores, int64_t count);
/* Of each class, of which a lone score has two. */
void answer_probabilities(const float *scores, int64_t count, float *to);
/* Draws from the softmax of scores / temperature. `chance` is from 0 to below 1. A temperature of 0 takes the best. */
int64_t answer_draw(const float *scores, int64_t classes, double temperature, double chance);

double answer_chance(double score);

/* Adds to the object `answer` what one sample's outputs come to: "class" and "probability", each a list if a sample
 * has several labels; "probabilities" for several of yes or no; or "outputs" for amounts, and if `raw`. */
void answer_fill(json_t *answer, const struct predictor *predictor, const float *outputs, bool raw);
