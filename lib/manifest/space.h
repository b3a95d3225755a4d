/* The values among which a sweep searches: a dimension for each of the command's variables. */
#pragma once

#include "base/arena.h"

enum value_type { VALUE_TEXT, VALUE_NUMBER, VALUE_BOOLEAN };

/* As the command gets it, and how it is shown. */
struct value {
    const char *text;
    enum value_type type;
};

enum dimension_kind {
    DIMENSION_CHOICES,
    DIMENSION_UNIFORM,
    DIMENSION_LOG,
    DIMENSION_INTEGER,
    DIMENSION_LOG_INTEGER,
    DIMENSION_KIND_COUNT,
};
extern const char *const dimension_kind_names[DIMENSION_KIND_COUNT + 1];

struct dimension {
    const char *name;
    enum dimension_kind kind;
    double low, high;      /* of a range; both belong to it */
    int points;            /* at how many evenly spaced values a range is tried; 0 for anywhere */
    struct value *choices; /* those that were listed, or that the points come to */
    size_t n_choices;
};

struct space {
    struct dimension *dimensions;
    size_t count;
};

static inline bool dimension_is_whole(const struct dimension *dimension)
{
    return dimension->kind == DIMENSION_INTEGER || dimension->kind == DIMENSION_LOG_INTEGER;
}

static inline bool dimension_is_logarithmic(const struct dimension *dimension)
{
    return dimension->kind == DIMENSION_LOG || dimension->kind == DIMENSION_LOG_INTEGER;
}

/* Fills in the `choices` of a range that has `points`. Those that round to the same value make one. */
void dimension_lay_points(struct arena *arena, struct dimension *range);
/* How many values it has, if they can be listed and are equally likely; else infinity. */
double dimension_size(const struct dimension *dimension);
/* `index` is from 0, and below that size. */
struct value dimension_value_at(struct arena *arena, const struct dimension *dimension, int64_t index);
/* The value below which this `share` of all draws falls. The share is from 0, and below 1. */
struct value dimension_quantile(struct arena *arena, const struct dimension *dimension, double share);

/* The product of its dimensions' sizes. */
double space_size(struct space space);
