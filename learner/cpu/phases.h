/* The gradient of a direct convolution's input, itself as a convolution of dy. At a stride of s, a pixel is reached
 * only by every s-th cell of the window, and which those are depends on its place modulo s. So the pixels fall into s x
 * s phases, each with a smaller window of its own, and nothing is multiplied by a zero that the stride would insert. */
#pragma once

#include "cpu/canvas.h"

struct phases {
    const struct simd *simd;
    const struct canvas *forward;
    struct canvas dy;
    struct phase_lists *lists;  /* for each phase */
    int64_t *windows, *targets; /* for each pixel of a stack, its window on dy's canvas and its place in dx */
    int64_t *cells;             /* those of the whole window, in the order of the phases */
    int64_t *places;            /* for each of them, and each filter of a group, where it is in a window */
    float *weights;             /* for each group, packed, in the order of `places` */
    int64_t group_floats;
};

/* Fills the lists unless the carver only measures. Borrows `forward`. */
struct phases phases_new(const struct simd *simd, struct carver *carver, const struct canvas *forward);
void phases_set_weights(const struct cpu *cpu, const struct phases *phases, const float *w);
/* For at most a stack of images. `canvas` has room for phases.dy, and its padding is zero. */
void phases_convolve(const struct phases *phases, float *canvas, float *dx, const float *dy, int64_t images,
                     struct ahead *ahead);
