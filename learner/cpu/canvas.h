/* The geometry that the convolution kernels share. They work an image at a time, on a canvas: a copy of the image with
 * its padding around it. There the window of every output pixel is `size` runs of `size * channels` floats, so the
 * tiles read the windows where they lie and no matrix of patches is ever built. */
#pragma once

#include "cpu/kernels.h"
#include "ops/conv.h"

struct canvas {
    struct conv_sizes n;
    int64_t row_stride;
    int64_t floats;        /* with room at the end for a run that is rounded up to whole vectors */
    int64_t run;           /* the floats in one row of a window */
    int64_t taps;          /* the floats in a window */
    int64_t pixels;        /* of one output image */
    int64_t filter_stride; /* between output pixels in scratch memory: the filters, rounded up to whole vectors */
};

struct canvas canvas_of(const struct simd *simd, struct conv_sizes n);
/* Tasks take whole images. */
int canvas_tasks(const struct cpu *cpu, const struct canvas *canvas);

/* Copy image number `image` of a batch in or out. The padding is left alone. */
void canvas_put(const struct canvas *canvas, float *to, const float *batch, int64_t image);
void canvas_take(const struct canvas *canvas, float *batch, int64_t image, const float *from);

/* For each output pixel, where its window starts on the canvas, and where it lies in scratch memory. The lists have
 * canvas_list_length(pixels) entries: they repeat the last, so that a tile can read past the end. */
void canvas_list_pixels(const struct canvas *canvas, int64_t *windows, int64_t *outputs);

static inline int64_t canvas_list_length(int64_t count)
{
    return round_up(count, TILE_ROWS);
}
