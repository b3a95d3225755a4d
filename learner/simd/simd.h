/* The innermost loops of the CPU's kernels: the only code that knows the width of a vector. They are written once, in
 * the headers that table.h includes, and compiled for each instruction set. None of them allocates or uses threads. */
#pragma once

#include "simd/ahead.h"

enum {
    SPARSE_VECTORS_MAX = 12,
    SKIPPING_VECTORS_MAX = 14,
    TERMS_AT_ONCE = 8,
    SIMD_LANES_MAX = 16,
};

/* A matrix in any order: element (i, j) is data[i * row_stride + j * column_stride]. One of the strides is 1. */
struct matrix {
    const float *data;
    int64_t row_stride, column_stride;
};

/* A matrix cut into panels of `width` columns, which is from 1 to simd.tile_vectors vectors. Rows are read in whole
 * vectors, but what lies past the last column has no effect. */
struct panels {
    float *data;
    int64_t width, row_stride, panel_stride;
};

/* Where the places along an axis are: at list[i], or at i * stride if there is no list. */
struct axis {
    int64_t stride;
    const int64_t *list;
};

/* C = A B + bias, or C += A B + bias, summed in registers a tile at a time. Element (i, k) of A is at the sum of place
 * i of `a_rows` and place k of `a_steps`, so A can also be the windows of a convolution, or their transpose. */
struct product {
    int64_t rows, columns, depth;
    const float *a;
    struct axis a_rows, a_steps;
    struct panels b;
    float *c;
    struct axis c_rows;
    const float *bias; /* or NULL */
    bool add;
    struct ahead *ahead; /* or NULL */
};

/* A square of cells, each a row of floats, of which only some need exist: the others read as zero, and are not
 * written. A patch of points has all its cells, in whole vectors. Cell (i, j) is at data[origin + i * row_stride + j *
 * column_stride]. */
struct patch {
    float *data;
    int64_t origin, row_stride, column_stride;
    unsigned rows, columns; /* a bit for each that exists */
};

/* Winograd's convolution makes 4 x 4 outputs of a 3 x 3 window from products at 6 x 6 points; or 2 x 2 of a wide one.
 */
enum { WINOGRAD_WINDOW = 3, WINOGRAD_OUTPUTS = 4, WINOGRAD_POINTS = 6 };
enum { WINOGRAD_WIDE_WINDOW = 5, WINOGRAD_WIDE_OUTPUTS = 2 };
enum transform {
    POINTS_FROM_INPUTS,
    POINTS_FROM_WINDOW,
    POINTS_TO_OUTPUTS,
    POINTS_FROM_OUTPUTS, /* this and the next are transposes, for the weight's gradient */
    POINTS_TO_WINDOW,
    POINTS_FROM_WIDE_WINDOW,
    POINTS_TO_WIDE_OUTPUTS,
    TRANSFORM_COUNT,
};

/* The ops that work element by element, with one operand or two. */
enum map {
    MAP_ADD,
    MAP_RELU,
    MAP_RELU_GRADIENT,
    MAP_GELU,
    MAP_GELU_GRADIENT,
    MAP_SIGMOID,
    MAP_SIGMOID_GRADIENT,
    MAP_TANH,
    MAP_TANH_GRADIENT,
    MAP_COUNT,
};

/* (x - mean) * slope + offset, and dy * gain, with other factors for each element. */
struct affine {
    float *mean, *slope, *offset, *gain;
};

enum { SOFTMAX_ROWS_MAX = 8 };

/* to = softmax(scale * from), for a few rows at once, since each is a long chain of results that wait for each other.
 */
struct softmax {
    const float *from;
    float *to;
    int64_t from_stride, width; /* the second is the length of the rows of `to` */
    int rows;
    int64_t count, growth; /* row i has count + i * growth elements, and the rest of its width becomes zero */
    float scale;
    float highest[SOFTMAX_ROWS_MAX], sums[SOFTMAX_ROWS_MAX]; /* results: what was taken from a row, and its divisor */
};

/* Binary cross-entropy or squared error, before either is averaged: see ops/pointwise_losses.h. */
struct point_losses {
    const float *outputs;
    const void *labels;
    float *slopes;
    bool whole_labels, binary;
    double total; /* this and the next are added to */
    int64_t labelled;
};

/* One row of a layer norm. */
struct norm_row {
    const float *x, *weight;
    float *statistics;
    int64_t width;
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
    int64_t row_stride;
    const float *bias; /* added to it, unless NULL */
};

struct simd {
    const char *name;
    int lanes;                   /* floats in a vector */
    int tile_rows, tile_vectors; /* the most sums that fit in the registers */

    void (*multiply)(const struct product *product);
    /* The same, but each column of C has an A of its own, one float after the last. B is read exactly, as one panel,
     * and `a_steps` must be a list. */
    void (*multiply_lanewise)(const struct product *product);
    /* Gives what `multiply` does if B is finite, but spends no time on the zeros of A, and more on its other elements.
     * The axes are strides, of 1 for `a_steps`; the panels are of simd.tile_vectors; `sums` has SKIPPING_VECTORS_MAX
     * vectors for each row. */
    void (*multiply_skipping)(const struct product *product, float *sums);
    /* If `from` lies by rows, `to` may be of any width. Each panel then needs a vector of room after it. */
    void (*pack)(struct panels to, struct matrix from, int64_t depth, int64_t columns);
    /* `rows` and `columns` are those of `from`. */
    void (*transpose)(float *to, int64_t to_stride, const float *from, int64_t from_stride, int64_t rows,
                      int64_t columns);
    /* For each list i and each j in `vectors` vectors: to[targets[i] + j] += the sum of factor * from[offset + j]. */
    void (*sparse_add)(float *to, const float *from, const struct sparse *sparse, int vectors);
    /* For each j below `count`: to[j] += the sum of factor * from[offset + j]. The terms are whole groups of
     * TERMS_AT_ONCE, and `to` is whole vectors. */
    void (*add_terms)(float *to, const float *from, const struct sparse_term *terms, int64_t n_terms, int64_t count);

    /* Each of the rest touches exactly `count` elements of a row, at any alignment, and may work in place. */
    void (*transform[TRANSFORM_COUNT])(const struct patch *to, const struct patch *from, const float *bias,
                                       int64_t count);
    void (*map[MAP_COUNT])(float *to, const float *first, const float *second, int64_t count);
    /* to += each of `rows` rows that are `stride` apart. */
    void (*add_rows)(float *to, const float *from, int64_t stride, int64_t rows, int64_t count);
    void (*scale)(float *to, const float *from, float scale, int64_t count);
    void (*scale_bytes)(float *to, const uint8_t *from, float scale, int64_t count);
    double (*sum_squares)(const float *from, int64_t count);
    /* `first` is the place of from[0] in its tensor. */
    void (*dropout)(float *to, const float *from, uint32_t first, uint64_t step_key, uint32_t threshold, float scale,
                    int64_t count);
    /* `velocity` may be NULL. */
    void (*sgd)(float *parameter, float *velocity, const float *gradient, const struct sgd_step *step, int64_t count);
    void (*adam)(float *parameter, float *mean, float *variance, const float *gradient, const struct adam_step *step,
                 int64_t count);

    void (*softmax)(struct softmax *softmax);
    /* Turns the gradient of a row of `to` into that of `from`. */
    void (*softmax_gradient)(float *gradient, const float *weights, float scale, int64_t count);

    void (*point_losses)(struct point_losses *losses, int64_t first, int64_t count);

    void (*layer_norm)(float *y, const struct norm_row *row, const float *bias, float epsilon);
    void (*layer_norm_input_gradient)(float *dx, const float *dy, const struct norm_row *row);
    /* Adds to both. */
    void (*layer_norm_weight_gradient)(float *dweight, float *dbias, const float *dy, const struct norm_row *row);

    /* Welford's step: `x` joins each mean, and each sum of squared deviations, as their sample number `number`. */
    void (*moments)(float *mean, float *squares, const float *x, int64_t number, int64_t count);
    /* sum += dy, and moment += dy * (x - mean). Here and below, dy is zero where a `gate` is given and not positive. */
    void (*correlate)(float *sum, float *moment, const float *dy, const float *gate, const float *x, const float *mean,
                      int64_t count);
    /* `dy` may be NULL. */
    void (*affine)(float *to, const float *x, const float *dy, const float *gate, const struct affine *affine,
                   int64_t count);

    /* A line of `count` windows, whose first starts at `image`, to dense pixels. */
    void (*pool)(float *y, int32_t *winners, const float *image, const struct pool_window *window, int64_t count);
    /* The reverse: each dy, where `gate` lets it through, goes to its winner, and zeros to the rest of the window. */
    void (*unpool)(float *image, const float *dy, const float *gate, const int32_t *winners,
                   const struct pool_window *window, int64_t count);
};

/* The layout in which to pack a depth x columns matrix at `data`. Two panels of two vectors beat three and one. */
static inline struct panels simd_panels(const struct simd *simd, float *data, int64_t depth, int64_t columns)
{
    int64_t vectors = divide_up(columns, simd->lanes);
    int64_t width = (vectors == 4 ? 2 : MIN(vectors, simd->tile_vectors)) * simd->lanes;
    return (struct panels){ data, width, width, width * depth };
}

static inline int64_t simd_panels_floats(const struct simd *simd, int64_t depth, int64_t columns)
{
    return depth * round_up(columns, simd_panels(simd, NULL, depth, columns).width);
}

/* The instruction sets that this processor has, widest first and the portable one last; NULL past the end. */
const struct simd *simd_available(size_t index);

/* Makes the calling thread treat denormal floats as zero, for they can be a hundred times slower, and Adam's averages
 * decay into them. Gives what simd_restore_denormals() needs. */
uint64_t simd_flush_denormals(void);
void simd_restore_denormals(uint64_t saved);
