#include "manifest/space.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"

enum { DIGITS_USUAL = 4, DIGITS_MAX = 15 };

const char *const dimension_kind_names[] = { "choices", "uniform", "log", "integer", "log_integer", NULL };

/* A value is kept short enough to read and to type again, with more digits in a range as narrow as 0.999 to 0.9999. */
static struct value rounded(struct arena *arena, const struct dimension *range, double number)
{
    const double low = range->low, high = range->high;
    if (dimension_is_whole(range))
        return (struct value){ arena_printf(arena, "%lld", llround(fmin(fmax(number, low), high))), VALUE_NUMBER };
    const int extra = (int)log10(fmax(1, fmax(fabs(low), fabs(high)) / (high - low)));
    number = strtod(arena_printf(arena, "%.*g", MIN(DIGITS_USUAL + extra, DIGITS_MAX), number), NULL);
    return (struct value){ arena_printf(arena, "%.*g", DIGITS_MAX, fmin(fmax(number, low), high)), VALUE_NUMBER };
}

static double between(const struct dimension *range, double low, double high, double share)
{
    if (dimension_is_logarithmic(range))
        return exp(log(low) + share * (log(high) - log(low)));
    const double number = low + share * (high - low);
    return fabs(number) < 1e-14 * (high - low) ? 0 : number; /* a point that is 0 but for rounding */
}

void dimension_lay_points(struct arena *arena, struct dimension *range)
{
    for (int i = 0; i < range->points; i++) {
        const double share = (double)i / (range->points - 1);
        const struct value value = rounded(arena, range, between(range, range->low, range->high, share));
        if (i == 0 || !text_equal(value.text, range->choices[range->n_choices - 1].text))
            *ARENA_PUSH(arena, range->choices, range->n_choices) = value;
    }
}

double dimension_size(const struct dimension *dimension)
{
    if (dimension->n_choices > 0)
        return (double)dimension->n_choices;
    return dimension->kind == DIMENSION_INTEGER ? dimension->high - dimension->low + 1 : INFINITY;
}

struct value dimension_value_at(struct arena *arena, const struct dimension *dimension, int64_t index)
{
    return dimension->n_choices > 0 ? dimension->choices[index]
                                    : rounded(arena, dimension, dimension->low + (double)index);
}

struct value dimension_quantile(struct arena *arena, const struct dimension *dimension, double share)
{
    const double size = dimension_size(dimension);
    if (isfinite(size))
        return dimension_value_at(arena, dimension, (int64_t)fmin(share * size, size - 1));
    const double margin = dimension_is_whole(dimension) ? 0.5 : 0; /* so that its ends get their full share */
    return rounded(arena, dimension, between(dimension, dimension->low - margin, dimension->high + margin, share));
}

double space_size(struct space space)
{
    double size = 1;
    for (size_t i = 0; i < space.count; i++)
        size *= dimension_size(&space.dimensions[i]);
    return size;
}
