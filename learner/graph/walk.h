/* Goes through a value's elements in the order in which it is saved, as the wheels of a counter turn. */
#pragma once

#include "graph/graph.h"

struct walk {
    int rank;
    int64_t dims[SHAPE_RANK_MAX], strides[SHAPE_RANK_MAX], at[SHAPE_RANK_MAX];
    int64_t place; /* in the graph's own layout */
};

static inline struct walk walk_start(const struct value *value)
{
    const struct shape *shape = &value->tensor.shape;
    struct walk walk = { .rank = shape->rank };
    for (int level = 0; level < shape->rank; level++) {
        int axis = value->saved.shape.rank > 0 ? value->saved.axes[level] : level;
        walk.dims[level] = shape->dims[axis];
        walk.strides[level] = 1;
        for (int inner = axis + 1; inner < shape->rank; inner++)
            walk.strides[level] *= shape->dims[inner];
    }
    return walk;
}

static inline int64_t walk_next(struct walk *walk)
{
    int64_t place = walk->place;
    for (int level = walk->rank - 1; level >= 0; level--) {
        walk->place += walk->strides[level];
        if (++walk->at[level] < walk->dims[level])
            break;
        walk->place -= walk->strides[level] * walk->dims[level];
        walk->at[level] = 0;
    }
    return place;
}
