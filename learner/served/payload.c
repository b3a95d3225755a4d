#include "served/payload.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "raw elements are used as they lie");

const char *const datatype_names[] = { "BOOL",  "UINT8", "UINT16", "UINT32", "UINT64", "INT8",  "INT16",
                                       "INT32", "INT64", "FP16",   "FP32",   "FP64",   "BYTES", NULL };

struct err *datatype_read(const char *name, enum datatype *type)
{
    for (*type = 0; datatype_names[*type]; ++*type)
        if (text_equal(name, datatype_names[*type]))
            return NULL;
    AUTO(arena) scratch = arena_new();
    return err_new(ERR_INVALID, "there is no datatype '%.40s'; use one of %s", name,
                   text_join(scratch, datatype_names));
}

size_t datatype_bytes(enum datatype type)
{
    static const uint8_t bytes[] = { 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 0 };
    return bytes[type];
}

const char *payload_shape_text(struct arena *arena, const struct shape *shape)
{
    AUTO_BUF text = { 0 };
    for (int axis = 0; axis < shape->rank; axis++)
        buf_printf(&text, "%s%" PRId64, axis > 0 ? ", " : "", shape->dims[axis]);
    return arena_printf(arena, "[%s]", buf_text(&text));
}

struct err *payload_add_axis(struct payload *payload, double length)
{
    struct shape *shape = &payload->shape;
    if (shape->rank == SHAPE_RANK_MAX)
        return err_new(ERR_INVALID, "its shape has more than %d axes", SHAPE_RANK_MAX);
    if (!(length >= 1) || length != floor(length))
        return err_new(ERR_INVALID, "its shape holds %g; give each length as a whole number from 1", length);
    if (length * (double)shape_count(shape) > INT32_MAX)
        return err_new(ERR_INVALID, "its shape has more than %d elements", INT32_MAX);
    shape->dims[shape->rank++] = (int64_t)length;
    return NULL;
}

struct err *payload_take_nested(struct payload *payload, struct item *item)
{
    if (item->kind != ITEM_LIST || item->size == 0 || item[1].kind != ITEM_GRID)
        return item_flatten(item, &payload->shape, &payload->items);
    memcpy(&payload->shape, item + 2, sizeof payload->shape);
    payload->raw = item + 1 + ITEM_GRID_HEAD;
    payload->type = DATATYPE_UINT8;
    return NULL;
}

struct err *payload_check_count(const struct payload *payload, size_t count)
{
    if ((int64_t)count == shape_count(&payload->shape))
        return NULL;
    AUTO(arena) scratch = arena_new();
    return err_new(ERR_INVALID, "it has %zu values, but its shape %s needs %" PRId64, count,
                   payload_shape_text(scratch, &payload->shape), shape_count(&payload->shape));
}

/* Only counts them if `items` is NULL. Gives -1 if the last is cut off. */
static int64_t split_strings(const char *bytes, size_t count, struct item *items)
{
    int64_t found = 0;
    for (uint32_t size; count > 0; bytes += sizeof size + size, count -= sizeof size + size, found++) {
        if (count < sizeof size || (memcpy(&size, bytes, sizeof size), size > count - sizeof size))
            return -1;
        if (items)
            items[found] = (struct item){ ITEM_BYTES, size, .text = bytes + sizeof size };
    }
    return found;
}

static struct err *take_strings(struct arena *arena, struct payload *payload, const char *bytes, size_t count)
{
    int64_t found = split_strings(bytes, count, NULL);
    if (found < 0)
        return err_new(ERR_INVALID, "its last element is cut off; put each one's length before it, in four bytes");
    TRY(payload_check_count(payload, found));
    struct item *items = ARENA_NEW(arena, struct item, found);
    split_strings(bytes, count, items);
    payload->items = items;
    return NULL;
}

struct err *payload_take_raw(struct arena *arena, struct payload *payload, const void *bytes, size_t count)
{
    if (payload->type == DATATYPE_BYTES)
        return take_strings(arena, payload, bytes, count);
    size_t needed = shape_count(&payload->shape) * datatype_bytes(payload->type);
    if (count != needed)
        return err_new(ERR_INVALID, "it has %zu bytes, but %s of shape %s needs %zu", count,
                       datatype_names[payload->type], payload_shape_text(arena, &payload->shape), needed);
    payload->raw = bytes;
    return NULL;
}

void payload_put_raw(const struct payload *payload, struct buf *out)
{
    int64_t count = shape_count(&payload->shape);
    if (payload->type != DATATYPE_BYTES)
        buf_append(out, payload->raw, count * datatype_bytes(payload->type));
    for (int64_t i = 0; payload->type == DATATYPE_BYTES && i < count; i++) {
        buf_append(out, &payload->items[i].size, sizeof payload->items[i].size);
        buf_append(out, payload->items[i].text, payload->items[i].size);
    }
}

#define ELEMENT(type) \
    ({ \
        type element_; \
        memcpy(&element_, (const char *)payload->raw + index * sizeof element_, sizeof element_); \
        element_; \
    })

double payload_raw_number(const struct payload *payload, int64_t index)
{
    switch (payload->type) {
    case DATATYPE_BOOL:
    case DATATYPE_UINT8:
        return ELEMENT(uint8_t);
    case DATATYPE_UINT16:
        return ELEMENT(uint16_t);
    case DATATYPE_UINT32:
        return ELEMENT(uint32_t);
    case DATATYPE_UINT64:
        return (double)ELEMENT(uint64_t);
    case DATATYPE_INT8:
        return ELEMENT(int8_t);
    case DATATYPE_INT16:
        return ELEMENT(int16_t);
    case DATATYPE_INT32:
        return ELEMENT(int32_t);
    case DATATYPE_INT64:
        return (double)ELEMENT(int64_t);
    case DATATYPE_FP16:
        return float_from_half(ELEMENT(uint16_t));
    case DATATYPE_FP32:
        return ELEMENT(float);
    default:
        return ELEMENT(double);
    }
}

/* With no more digits than were typed, since a number may name a category. */
static const char *number_text(struct arena *arena, double number, bool single)
{
    if (isnan(number))
        return "";
    const char *text = arena_printf(arena, "%.*g", single ? 7 : 15, number);
    bool exact = single ? strtof(text, NULL) == number : strtod(text, NULL) == number;
    return exact ? text : arena_printf(arena, "%.17g", number);
}

struct err *payload_text(struct arena *arena, const struct payload *payload, int64_t index, const char **text)
{
    const struct item *item = payload->items ? &payload->items[index] : NULL;
    if (item && item_is_string(item)) {
        *text = arena_copy(arena, item->text, item->size);
        return strlen(*text) == item->size && text_is_utf8(*text)
                   ? NULL
                   : err_new(ERR_INVALID, "a string is not text; send it in UTF-8, with no NUL");
    }
    double number = payload_number(payload, index);
    if (item ? item->kind == ITEM_BOOL : payload->type == DATATYPE_BOOL)
        *text = number != 0 ? "true" : "false";
    else
        *text = number_text(arena, number, !item && payload->type == DATATYPE_FP32);
    return NULL;
}
