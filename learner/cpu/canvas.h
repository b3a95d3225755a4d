/* The geometry of direct convolution. It works on a stack of a few images, copied to a canvas with their padding around
 * them. There the window of every output pixel has the same shape, so two lists of offsets let a product read the
 * windows where they lie, and no matrix of patches is ever built. */
#pragma once

#include "cpu/kernels.h"
#include "ops/conv.h"

enum { CANVAS_BAND = 256 }; /* the pixels in one product, which is also about the least in a stack */

struct canvas {
    struct conv_sizes n;
    int64_t stack;
    int64_t row_stride, image_floats;
    int64_t floats;        /* 0 if there is no padding, so that the batch itself serves */
    int64_t pixels;        /* of one output image */
    int64_t taps, filters; /* the weights of a filter, and the filters of a group */
    bool depthwise;        /* each channel has one filter of its own */
    int64_t *windows;      /* where the window of each output pixel in the stack starts */
    int64_t *places;       /* where each tap is in the first group's window */
};

/* Tasks take whole images. */
int conv_tasks(const struct cpu *cpu, const struct conv_sizes *n);

/* Only what copying needs, from the sizes of x and the padding. */
struct canvas canvas_around(const struct conv_sizes *n, int64_t stack);
/* Carves the lists, and fills them unless the carver only measures. The stack is at most `stack_max` images. */
struct canvas canvas_new(struct carver *carver, const struct conv_sizes *n, int64_t stack_max);

/* The multiply-adds of vectors in a convolution of those images. */
static inline int64_t canvas_work(const struct canvas *canvas, const struct simd *simd, struct range images)
{
    return range_length(images) * canvas->pixels * canvas->taps * divide_up(canvas->n.filters, simd->lanes);
}

/* Copy some images of a batch in or out. The padding is left alone. The first gives where the images now are. */
const float *canvas_put(const struct canvas *canvas, float *to, const float *batch, struct range images);
void canvas_take(const struct canvas *canvas, float *batch, struct range images, const float *from);
