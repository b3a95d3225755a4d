/* The exponentials of the whole batch are taken in one sweep, since a row of a few classes would not fill a vector. */
#include <math.h>

#include "cpu/kernels.h"

static void subtract_highest(float *to, const float *scores, int64_t classes)
{
    float highest = scores[0];
    for (int64_t c = 1; c < classes; c++)
        highest = MAX(highest, scores[c]);
    for (int64_t c = 0; c < classes; c++)
        to[c] = scores[c] - highest;
}

/* Gives the sum that the row had. */
static float normalize(float *row, int64_t classes)
{
    double sum = 0;
    for (int64_t c = 0; c < classes; c++)
        sum += row[c];
    float scale = 1 / (float)sum;
    for (int64_t c = 0; c < classes; c++)
        row[c] *= scale;
    return (float)sum;
}

void cpu_cross_entropy(struct device *device, const struct call *call)
{
    const struct operands *operands = &call->stages[0];
    const float *scores = operands->in[0].data;
    const int32_t *labels = operands->in[1].data;
    float *loss = operands->out[0].data, *probabilities = operands->out[1].data;
    int64_t rows = tensor_count(&operands->in[1]), classes = shape_last(&operands->in[0].shape), labelled = 0;
    double total = 0;
    for (int64_t row = 0; row < rows; row++) {
        subtract_highest(probabilities + row * classes, scores + row * classes, classes);
        total -= labels[row] < 0 ? 0 : probabilities[row * classes + labels[row]];
    }
    cpu_of(device)->simd->exp(probabilities, probabilities, rows * classes);
    for (int64_t row = 0; row < rows; row++) {
        float sum = normalize(probabilities + row * classes, classes);
        total += labels[row] < 0 ? 0 : logf(sum);
        labelled += labels[row] >= 0;
    }
    *loss = total / MAX(labelled, 1);
}
