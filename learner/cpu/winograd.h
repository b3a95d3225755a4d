/* Winograd's convolution, for 3 x 3 windows at a stride of 1. Each 4 x 4 square of outputs takes 36 multiplications for
 * each channel and filter, in place of 144: inputs and weights are transformed to 36 points, at each of which a chunk
 * of squares is one matrix product, and the results are transformed back. That costs about one decimal digit.
 * The same points give 2 x 2 outputs of a wide window, 5 x 5, in place of 100 multiplications. */
#pragma once

#include "cpu/kernels.h"
#include "ops/conv.h"

enum { WINOGRAD_PLANES = WINOGRAD_POINTS * WINOGRAD_POINTS };

/* A matrix for each point. */
struct planes {
    float *data;
    int64_t row_stride, plane_stride;
};

struct winograd {
    const struct simd *simd;
    struct conv_sizes n;
    int64_t across, squares; /* in a row of one image, and in the image */
    int64_t stack, chunk;    /* how many images are best taken at once, and the most squares in a product */
    int64_t plane_floats;    /* enough for a chunk of inputs or of outputs */
    struct planes weights;   /* packed */
};

/* Whether it can be used, and saves enough. */
bool winograd_suits(const struct conv_sizes *n);
/* The same for a wide window, which has no gradients here. */
bool winograd_suits_wide(const struct conv_sizes *n);

/* Carves nothing for the weights if `carver` is NULL. */
struct winograd winograd_new(const struct simd *simd, struct carver *carver, const struct conv_sizes *n);
/* `w` is the weight of this convolution or, if `reversed`, of the one whose input's gradient this one makes. */
void winograd_set_weights(const struct cpu *cpu, const struct winograd *winograd, const float *w, bool reversed);
/* The same for the convolution that starts `call`; but a frozen weight is set only once, in memory of its own. */
void winograd_prepare(const struct cpu *cpu, const struct call *call, struct winograd *winograd);
/* `scratch` holds WINOGRAD_PLANES + 1 planes, and `bias` may be NULL. */
void winograd_convolve(const struct winograd *winograd, float *scratch, float *y, const float *x, const float *bias,
                       int64_t images, struct ahead *ahead);
/* Its multiply-adds of vectors. */
int64_t winograd_work(const struct winograd *winograd, int64_t images);

/* Planes at `data` for a chunk with so many channels. */
struct planes winograd_planes(const struct winograd *winograd, float *data, int64_t channels);
/* Moves on through the squares of so many images, as range_next() does. */
bool winograd_next_chunk(const struct winograd *winograd, struct range *chunk, int64_t images);
/* One of the transforms of inputs or of outputs, between some squares of `images` and the rows of `planes`. */
void winograd_transform(const struct winograd *winograd, enum transform transform, struct planes planes,
                        const float *images, const float *bias, struct range chunk);

/* A square of `size` x `size` planes, as one patch. */
static inline struct patch planes_patch(float *data, int64_t plane_stride, int size)
{
    return (struct patch){ data, 0, size * plane_stride, plane_stride, ~0u, ~0u };
}
