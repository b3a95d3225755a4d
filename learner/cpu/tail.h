/* The end of a chain: ops that work element by element, or an optimizer. A kernel hands each piece of its own result to
 * the tail while the piece is still in the nearest cache, so fusing another such op costs only a row in cpu.c. */
#pragma once

#include "cpu/kernels.h"

struct tail;

struct tail_op {
    void (*apply)(const struct tail *tail, const struct tail_op *op, int64_t at, const float *from, int64_t count);
    enum map map;
    const struct operands *operands;
};

struct tail {
    const struct simd *simd;
    float *out; /* the chain's result, where a kernel may also put its own; NULL if the tail is an optimizer */
    int n_ops, n_touched;
    struct tail_op ops[KERNEL_OPS_MAX];
    const float *touched[KERNEL_OPS_MAX]; /* what else it reads, at the same places */
    union {
        struct adam_step adam;
        struct sgd_step sgd;
    };
};

/* The stages of `call` from `first_stage` on, which may be none. */
struct tail tail_of(const struct cpu *cpu, const struct call *call, int first_stage);

/* A tail that only stores. */
static inline struct tail tail_into(const struct cpu *cpu, const struct tensor *tensor)
{
    return (struct tail){ .simd = cpu->simd, .out = tensor->data };
}

/* Takes `count` elements, of which from[0] is number `at` in its tensor. From any thread, but each element once. */
void tail_apply(const struct tail *tail, int64_t at, const float *from, int64_t count);

/* What each of `count` tasks has summed by itself. */
struct partials {
    float *first;
    int64_t stride;
    int count;
};

/* Applies the tail to the sum of the partials, which it spoils. The order of the sum depends only on the sizes. */
void tail_apply_to_sum(const struct cpu *cpu, const struct tail *tail, struct partials partials, int64_t count);
