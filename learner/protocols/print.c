#include "protocols/print.h"

#include <float.h>

void print_string(struct buf *out, const char *text)
{
    print_text(out, "\"");
    for (const char *end = text; *text; text = end) {
        while ((uint8_t)*end >= ' ' && *end != '"' && *end != '\\')
            end++;
        print_bytes(out, text, end - text);
        if (*end == '\n' || *end == '"' || *end == '\\')
            print_bytes(out, (char[]){ '\\', *end == '\n' ? 'n' : *end }, 2);
        else if (*end)
            buf_printf(out, "\\u%04x", *end);
        end += *end != '\0';
    }
    print_text(out, "\"");
}

/* Writes backwards, and gives where the digits start. */
static char *put_digits(char *end, uint64_t number)
{
    do
        *--end = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    return end;
}

void print_integer(struct buf *out, int64_t number)
{
    char text[24], *end = text + sizeof text,
                   *start = put_digits(end, number < 0 ? -(uint64_t)number : (uint64_t)number);
    if (number < 0)
        *--start = '-';
    print_bytes(out, start, end - start);
}

/* The first FLT_DECIMAL_DIG digits of a positive number, less any zeros at their end, and the power of ten of the last
 * of them. A double's own rounding is far too small to change which float they stand for. */
static uint32_t leading_digits(double number, int *exponent)
{
    for (*exponent = 0; number >= 1e9; ++*exponent)
        number /= 10;
    for (; number < 1e1; *exponent -= 7)
        number *= 1e7;
    for (; number < 1e8; --*exponent)
        number *= 10;
    uint32_t digits = (uint32_t)(number + 0.5);
    for (; digits % 10 == 0; ++*exponent)
        digits /= 10;
    return digits;
}

/* printf() would take as long over a reply as a small model takes over its sample. */
void print_float(struct buf *out, float number)
{
    if (number == 0) {
        print_text(out, "0.0");
        return;
    }
    int exponent;
    char text[32], *end = text + 20, *start = put_digits(end, leading_digits(fabsf(number), &exponent));
    int magnitude = exponent + (int)(end - start) - 1;
    bool plain = magnitude >= -4 && magnitude < FLT_DECIMAL_DIG;
    int whole = plain ? magnitude + 1 : 1;
    for (; whole < 1; whole++)
        *--start = '0';
    while (end - start <= whole)
        *end++ = '0';
    for (int i = 0; i < whole; i++)
        start[i - 1] = start[i];
    start[whole - 1] = '.';
    start--;
    if (number < 0)
        *--start = '-';
    if (!plain)
        *end++ = 'e';
    print_bytes(out, start, end - start);
    if (!plain)
        print_integer(out, magnitude);
}

static void print_element(struct buf *out, const struct payload *payload, int64_t index)
{
    if (payload->type == DATATYPE_BYTES)
        print_string(out, payload->items[index].text);
    else if (payload->type == DATATYPE_INT64)
        print_integer(out, ((const int64_t *)payload->raw)[index]);
    else
        print_float(out, ((const float *)payload->raw)[index]);
}

/* Gives the index of the element after those that it has printed. */
static int64_t print_lists(struct buf *out, const struct payload *payload, const struct shape *shape, int axis,
                           int64_t index)
{
    for (int64_t i = 0; i < shape->dims[axis]; i++) {
        print_bytes(out, i == 0 ? "[" : ",", 1);
        if (axis + 1 < shape->rank)
            index = print_lists(out, payload, shape, axis + 1, index);
        else
            print_element(out, payload, index++);
    }
    print_text(out, "]");
    return index;
}

void print_flat(struct buf *out, const struct payload *payload)
{
    print_lists(out, payload, &SHAPE(shape_count(&payload->shape)), 0, 0);
}

void print_nested(struct buf *out, const struct payload *payload)
{
    print_lists(out, payload, &payload->shape, 0, 0);
}

void print_shape(struct buf *out, const struct shape *shape)
{
    print_flat(out, &(struct payload){ .shape = SHAPE(shape->rank), .raw = shape->dims, .type = DATATYPE_INT64 });
}
