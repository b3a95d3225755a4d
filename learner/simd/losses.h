/* The losses that hold each output against a label of its own. */
#pragma once

#include "simd/maps.h"

/* log(1 + x) for x from 0 to 1, as the series of 2 atanh(z). */
INLINE vec log_of_one_plus(vec x)
{
    vec z = x / (2 + x), s = z * z;
    return 2 * z *
           (1 + s * (1.f / 3 + s * (1.f / 5 + s * (1.f / 7 + s * (1.f / 9 + s * (1.f / 11 + s * (1.f / 13)))))));
}

static void point_losses(struct point_losses *losses, int64_t first, int64_t count)
{
    const struct point_losses p = *losses;
    vec total = { 0 }, labelled = { 0 };
    for (int64_t i = first, left = count; left > 0; i += LANES, left -= LANES) {
        vec output = load_up_to(p.outputs + i, left), bits = load_up_to((const float *)p.labels + i, left);
        vec label = p.whole_labels ? __builtin_convertvector((ivec)bits, vec) : bits;
        ivec real = lanes_within(left) & (p.whole_labels ? label >= 0 : label >= -INFINITY);
        vec loss = (output - label) * (output - label), slope = 2 * (output - label);
        if (p.binary) {
            loss = rectify(output) - output * label + log_of_one_plus(exponential(-magnitude(output)));
            slope = sigmoid(output) - label;
        }
        store_up_to(p.slopes + i, keep(real, slope), left);
        total += keep(real, loss);
        labelled += keep(real, 1 + (vec){ 0 });
    }
    losses->total += sum_of_lanes(total);
    losses->labelled += (int64_t)sum_of_lanes(labelled);
}
