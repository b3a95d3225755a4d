/* Batch norm reads its batch twice: to sum, and to apply what follows from the sums. Both times it sees the batch as
 * lines of many whole rows, with each channel's factors and sums repeated along a line. So any number of channels fills
 * the vectors, and memory is read in order. */
#pragma once

#include "cpu/tail.h"

struct norm {
    const struct simd *simd;
    const float *x, *dy, *gate; /* the last two are a gradient's, and NULL otherwise */
    int64_t channels, line;
    int64_t count, real; /* elements of the batch, and of its samples that do not pad */
    int tasks;
    struct affine affine; /* each a line long */
    float *sums;          /* two lines for each task */
    size_t bytes;
};

size_t norm_workspace(const struct cpu *cpu, const struct tensor *x);

/* The first pass of the batch_norm_gradient in `call`, with the relu_gradient before it if there is one. Stores dweight
 * and dbias. `workspace` must last as long as the result is used. */
struct norm norm_derive(const struct cpu *cpu, const struct call *call, void *workspace);
/* The second: stores those elements of dx, which must be whole rows, from `to` on. */
void norm_input_gradient(const struct norm *norm, float *to, struct range elements);
