/* The number in a summary's value, whichever of TensorFlow's types it has. */
#include <endian.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "events/format.h"

struct dtype {
    enum { NO_NUMBER, SIGNED, UNSIGNED, IEEE, FINITE /* has NaN, but no infinity */ } kind;
    int bits, exponent_bits;
};

static const struct dtype dtypes[] = {
    [1] = { IEEE, 32, 8 },      /* float */
    [2] = { IEEE, 64, 11 },     /* double */
    [3] = { SIGNED, 32, 0 },    /* int32 */
    [4] = { UNSIGNED, 8, 0 },   /* uint8 */
    [5] = { SIGNED, 16, 0 },    /* int16 */
    [6] = { SIGNED, 8, 0 },     /* int8 */
    [9] = { SIGNED, 64, 0 },    /* int64 */
    [10] = { UNSIGNED, 8, 0 },  /* bool */
    [11] = { SIGNED, 8, 0 },    /* qint8 */
    [12] = { UNSIGNED, 8, 0 },  /* quint8 */
    [13] = { SIGNED, 32, 0 },   /* qint32 */
    [14] = { IEEE, 16, 8 },     /* bfloat16 */
    [15] = { SIGNED, 16, 0 },   /* qint16 */
    [16] = { UNSIGNED, 16, 0 }, /* quint16 */
    [17] = { UNSIGNED, 16, 0 }, /* uint16 */
    [19] = { IEEE, 16, 5 },     /* half */
    [22] = { UNSIGNED, 32, 0 }, /* uint32 */
    [23] = { UNSIGNED, 64, 0 }, /* uint64 */
    [24] = { IEEE, 8, 5 },      /* float8_e5m2 */
    [25] = { FINITE, 8, 4 },    /* float8_e4m3fn */
    [29] = { SIGNED, 4, 0 },    /* int4 */
    [30] = { UNSIGNED, 4, 0 },  /* uint4 */
};

static double decode_float(const struct dtype *type, uint64_t bits)
{
    int fraction_bits = type->bits - 1 - type->exponent_bits, top = (1 << type->exponent_bits) - 1;
    uint64_t one = UINT64_C(1) << fraction_bits, fraction = bits & (one - 1);
    int exponent = (int)(bits >> fraction_bits & top);
    double size = ldexp((double)(exponent ? one + fraction : fraction), MAX(exponent, 1) - top / 2 - fraction_bits);
    if (exponent == top && (type->kind == IEEE || fraction == one - 1))
        size = fraction ? NAN : INFINITY;
    return bits >> (type->bits - 1) & 1 ? -size : size;
}

static double decode(const struct dtype *type, uint64_t bits)
{
    int spare = 64 - type->bits;
    if (type->kind == SIGNED)
        return (double)((int64_t)(bits << spare) >> spare);
    return type->kind == UNSIGNED ? (double)(bits << spare >> spare) : decode_float(type, bits);
}

/* A writer may leave out elements that are zero. */
static uint64_t first_bits(const Board__Tensor *tensor)
{
    const ProtobufCBinaryData *raw = tensor->content.len > 0 ? &tensor->content : &tensor->float8s;
    uint64_t bits = 0;
    if (raw->len > 0)
        memcpy(&bits, raw->data, MIN(raw->len, sizeof bits));
    return tensor->n_ints      ? (uint64_t)tensor->ints[0]
           : tensor->n_int64s  ? (uint64_t)tensor->int64s[0]
           : tensor->n_bools   ? (uint64_t)tensor->bools[0]
           : tensor->n_halves  ? (uint64_t)tensor->halves[0]
           : tensor->n_uint32s ? tensor->uint32s[0]
           : tensor->n_uint64s ? tensor->uint64s[0]
                               : le64toh(bits);
}

static bool is_one_number(const Board__Tensor *tensor)
{
    for (size_t i = 0; tensor->shape && i < tensor->shape->n_dim; i++)
        if (tensor->shape->dim[i]->size != 1)
            return false;
    return (size_t)tensor->dtype < COUNT(dtypes) && dtypes[tensor->dtype].kind != NO_NUMBER;
}

bool format_scalar(const Board__Scalar *scalar, double *value, bool *single)
{
    const Board__Tensor *tensor = scalar->tensor;
    const char *plugin = scalar->metadata && scalar->metadata->plugin ? scalar->metadata->plugin->name : NULL;
    *value = scalar->simple_value;
    *single = true;
    if (scalar->has_simple_value)
        return true;
    if (!tensor || !is_one_number(tensor) || (!text_empty(plugin) && !text_equal(plugin, "scalars")))
        return false;
    const struct dtype *type = &dtypes[tensor->dtype];
    *value = tensor->n_floats    ? tensor->floats[0]
             : tensor->n_doubles ? tensor->doubles[0]
                                 : decode(type, first_bits(tensor));
    *single = type->exponent_bits > 0 && type->bits <= 32;
    return true;
}
