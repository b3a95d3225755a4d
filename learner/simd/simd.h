/* The innermost loops of the CPU's kernels: the only code that knows the width of a vector. They are written once, in
 * tiles.h and rows.h, and compiled for each instruction set. None of them allocates or uses threads. */
#pragma once

#include "base/base.h"

enum {
    TILE_ROWS = 6,
    SPARSE_VECTORS_MAX = 12,
    SIMD_LANES_MAX = 16,
};

/* C = A B, or C += A B, for TILE_ROWS rows and a few whole vectors of columns, summed in registers.
 * A row of A is `runs` runs of `run_length` floats, so that it can also be the window of a convolution. */
struct tile {
    const float *a;
    const int64_t *a_rows; /* TILE_ROWS offsets from `a`, each of which must be readable */
    int64_t runs, run_length;
    int64_t run_stride, step; /* between the starts of runs, and between floats in a run */
    const float *b;
    int64_t b_stride;
    float *c;
    const int64_t *c_rows; /* offsets from `c`; if `add` is set, the rows may overlap */
    int rows;              /* of C, up to TILE_ROWS */
    int vectors;           /* in a row of B and of C, up to simd.tile_vectors */
    bool add;
};

/* A matrix in any order: element (i, j) is data[i * row_stride + j * column_stride]. One of the strides is 1. */
struct matrix {
    const float *data;
    int64_t row_stride, column_stride;
};

struct sparse_term {
    int32_t offset;
    float factor;
};

/* The non-zero elements of a matrix, as a list for each row. */
struct sparse {
    int64_t lists, capacity;
    struct sparse_term *terms; /* list i starts at i * capacity */
    int32_t *lengths;
    int64_t *targets; /* for each list, an offset */
};

/* What the optimizer takes for the gradient: scale * gradient + l2 * parameter. */
struct gradient_terms {
    float scale, l2;
};

struct sgd_step {
    struct gradient_terms terms;
    float rate, momentum;
};

struct adam_step {
    struct gradient_terms terms;
    float keep; /* of the parameter, after its decay */
    float beta1, beta2;
    float gain1, gain2;  /* 1 - beta, rounded after the subtraction */
    float rate, epsilon; /* with the step's corrections of bias folded in */
};

/* The pixels of one pooling window, and what becomes of their maximum. */
struct pool_window {
    int64_t size, channels;
    int64_t row_stride, pixel_stride;
    const float *bias; /* added first, unless NULL */
    bool relu;
};

struct simd {
    const char *name;
    int lanes;        /* floats in a vector */
    int tile_vectors; /* so a panel of B is lanes * tile_vectors floats wide */

    void (*tile)(const struct tile *tile);
    /* Copies a depth x columns matrix as panels, each `depth` rows one after the other. The last panel may be narrower;
     * zeros pad it to whole vectors. So the panel that starts at column j is at to + j * depth. */
    void (*pack)(float *to, struct matrix from, int64_t depth, int64_t columns);
    /* For each list i and each j in `vectors` vectors: to[targets[i] + j] += the sum of factor * from[offset + j]. */
    void (*sparse_add)(float *to, const float *from, const struct sparse *sparse, int vectors);

    /* Each of these touches exactly `count` elements, at any alignment, and may work in place. */
    /* to = a + b, or a if `b` is NULL; then ReLU if asked. */
    void (*add)(float *to, const float *a, const float *b, bool relu, int64_t count);
    /* to += each of `rows` rows that are `stride` apart. */
    void (*add_rows)(float *to, const float *from, int64_t stride, int64_t rows, int64_t count);
    /* to = from where `gate` is positive, else 0. A NULL gate lets everything through. */
    void (*gate)(float *to, const float *from, const float *gate, int64_t count);
    void (*scale_bytes)(float *to, const uint8_t *from, float scale, int64_t count);
    /* to = exp(from), for from <= 0, within 2 ulp; results below 2^-125 become 0. */
    void (*exp)(float *to, const float *from, int64_t count);
    /* `first` is the place of from[0] in its tensor. */
    void (*dropout)(float *to, const float *from, uint32_t first, uint64_t step_key, uint32_t threshold, float scale,
                    int64_t count);
    /* `velocity` may be NULL. */
    void (*sgd)(float *parameter, float *velocity, const float *gradient, const struct sgd_step *step, int64_t count);
    void (*adam)(float *parameter, float *mean, float *variance, const float *gradient, const struct adam_step *step,
                 int64_t count);

    /* A line of `count` windows, whose first starts at `image`, to dense pixels. */
    void (*pool)(float *y, int32_t *winners, const float *image, const struct pool_window *window, int64_t count);
    /* The reverse: each dy, where `gate` lets it through, goes to its winner, and zeros to the rest of the window. */
    void (*unpool)(float *image, const float *dy, const float *gate, const int32_t *winners,
                   const struct pool_window *window, int64_t count);
};

/* The instruction sets that this processor has, widest first and the portable one last; NULL past the end. */
const struct simd *simd_available(size_t index);

/* Makes the calling thread treat denormal floats as zero, for they can be a hundred times slower, and Adam's averages
 * decay into them. Gives what simd_restore_denormals() needs. */
uint64_t simd_flush_denormals(void);
void simd_restore_denormals(uint64_t saved);
