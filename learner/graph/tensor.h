/* Dense arrays in row-major order. A batch of images is (samples, height, width, channels). */
#pragma once

#include "base/arena.h"

enum {
    SHAPE_RANK_MAX = 5,
    TENSOR_ALIGNMENT = 64, /* a cache line, and the widest vector */
};

enum dtype { DTYPE_F32, DTYPE_I32, DTYPE_I64, DTYPE_U8 };

struct shape {
    int rank;
    int64_t dims[SHAPE_RANK_MAX];
};

#define SHAPE(...) ((struct shape){ (int)COUNT(((int64_t[]){ __VA_ARGS__ })), { __VA_ARGS__ } })

struct tensor {
    enum dtype type;
    struct shape shape;
    void *data; /* in a device's memory, which only that device may touch */
};

static inline int64_t shape_count(const struct shape *shape)
{
    int64_t count = 1;
    for (int i = 0; i < shape->rank; i++)
        count *= shape->dims[i];
    return count;
}

static inline int64_t shape_last(const struct shape *shape)
{
    return shape->dims[shape->rank - 1];
}

static inline int64_t tensor_count(const struct tensor *tensor)
{
    return shape_count(&tensor->shape);
}

static inline int64_t divide_up(int64_t count, int64_t unit)
{
    return (count + unit - 1) / unit;
}

static inline int64_t round_up(int64_t count, int64_t unit)
{
    return divide_up(count, unit) * unit;
}

size_t tensor_bytes(const struct tensor *tensor);
bool shape_equal(const struct shape *a, const struct shape *b);
/* The shape of `count` things of shape `item`. */
struct shape shape_stack(int64_t count, const struct shape *item);
/* The shape of one of them. */
struct shape shape_item(const struct shape *stack);
/* "28x28x1". */
char *shape_text(struct arena *arena, const struct shape *shape);
/* Of IEEE's 16-bit format, as files may hold. */
float float_from_half(uint16_t bits);
