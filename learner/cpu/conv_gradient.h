/* The gradients of a convolution, an image at a time. conv_gradient.c deals out the images and sums the tasks' results;
 * an image itself is worked by one of two methods. */
#pragma once

#include "cpu/canvas.h"

struct conv_job;

/* A task's own memory. */
struct conv_scratch {
    float *x, *dx;  /* canvases; dx is NULL if it is not wanted */
    float *dw, *db; /* summed over the task's images */
    void *method;   /* method.prepare() lays it out */
};

struct conv_method {
    /* Measures the task's memory that is the method's own, or lays it out and prepares it. */
    void (*prepare)(const struct conv_job *job, struct carver *carver);
    /* Adds one image's part to dw and db, and its gradient to the dx canvas. The image is on the x canvas. */
    void (*add_image)(const struct conv_job *job, const struct conv_scratch *scratch, int64_t image);
};

/* Row r of the window, float i of its run and filter f are at r * row + i * tap + f * filter. */
struct conv_layout {
    int64_t row, tap, filter, floats;
};

struct conv_job {
    const struct simd *simd;
    const struct conv_method *method;
    const struct operands *conv;
    struct canvas canvas;

    /* The gradient that arrives: of the pooled image if there are `winners`, and still to be gated if `gate` is set. */
    const float *dy, *gate;
    const int32_t *winners;
    int64_t pool, dy_height, dy_width;

    /* For dx, the weights as (filters, size, run_stride), with zeros after each run. */
    float *weights;
    int64_t run_stride;
    struct conv_layout dw; /* of a task's sums */

    int64_t *windows, *outputs; /* see canvas_list_pixels() */
    int tasks;
    char *scratch;
    size_t task_bytes, bytes;
};

/* Two matrix products, for any convolution. Its dw is (size, run, filter_stride). */
extern const struct conv_method conv_by_tiles;
/* Only the non-zero elements of the gradient, for a convolution that was pooled. Its dw is laid out like `weights`. */
extern const struct conv_method conv_by_winners;
