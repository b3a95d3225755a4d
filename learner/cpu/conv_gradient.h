/* The gradients of a convolution. conv_gradient.c makes dy from whatever is fused before it, and sums the tasks'
 * results. The products are the work of one of three methods. */
#pragma once

#include "cpu/batch_norm.h"
#include "cpu/canvas.h"

struct conv_job {
    const struct cpu *cpu;
    const struct simd *simd;
    const struct conv_method *method;
    struct conv_sizes n;
    int tasks;
    const float *x, *w;
    float *dx; /* NULL if it is not wanted */
    bool wants_dx;

    /* The gradient that arrives. It may be of a pooled image or of a batch norm, and may still have to be gated. */
    const struct tensor *dy;
    const float *gate;
    const int32_t *winners;
    int64_t pool; /* 1 if there is none */
    struct norm norm;

    struct partials dw, db;
    float *made; /* for each task, a stack of dy */
    int64_t made_stride;
    void *norm_memory, *own_memory;
};

struct conv_method {
    /* Measures the memory that is the method's own, and gives the most images that it will ask for at once. */
    int64_t (*measure)(const struct conv_job *job, struct carver *carver);
    /* Stores dx, and each task's part of dw. */
    void (*run)(const struct conv_job *job);
    bool takes_pooled; /* it wants dy as it is before the winners spread it */
};

/* Gives dy for some of a task's images, and adds it to the task's part of db. */
const float *conv_take_dy(const struct conv_job *job, int task, struct range images);

/* What to fetch during `images`, of which dw is so much `work`: their dx, and the operands of those that come next. */
struct ahead conv_look_ahead(const struct conv_job *job, struct range images, struct range share, int64_t work);

static inline float *partial_of(struct partials partials, int task)
{
    return partials.first + task * partials.stride;
}

/* Two matrix products, for any convolution. */
extern const struct conv_method conv_by_tiles;
/* Only the non-zero elements of the gradient, for a convolution that was pooled. */
extern const struct conv_method conv_by_winners;
bool winners_suit(const struct conv_job *job);
/* See winograd.h. */
extern const struct conv_method conv_by_winograd;
