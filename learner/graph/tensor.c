#include "graph/tensor.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/buf.h"

size_t tensor_bytes(const struct tensor *tensor)
{
    static const size_t sizes[] = { [DTYPE_F32] = 4, [DTYPE_I32] = 4, [DTYPE_I64] = 8, [DTYPE_U8] = 1 };
    return tensor_count(tensor) * sizes[tensor->type];
}

bool shape_equal(const struct shape *a, const struct shape *b)
{
    return a->rank == b->rank && memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0;
}

struct shape shape_stack(int64_t count, const struct shape *item)
{
    assert(item->rank < SHAPE_RANK_MAX);
    struct shape stack = { item->rank + 1, { count } };
    memcpy(stack.dims + 1, item->dims, item->rank * sizeof *item->dims);
    return stack;
}

struct shape shape_item(const struct shape *stack)
{
    struct shape item = { .rank = stack->rank - 1 };
    memcpy(item.dims, stack->dims + 1, item.rank * sizeof *item.dims);
    return item;
}

char *shape_text(struct arena *arena, const struct shape *shape)
{
    AUTO_BUF text = { 0 };
    for (int i = 0; i < shape->rank; i++)
        buf_printf(&text, "%s%" PRId64, i > 0 ? "x" : "", shape->dims[i]);
    return arena_strdup(arena, buf_text(&text));
}

float float_from_half(uint16_t bits)
{
    int exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
    float size = ldexpf((float)(fraction + (exponent ? 0x400 : 0)), MAX(exponent, 1) - 25);
    if (exponent == 0x1f)
        size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}
