/* A batch, picked on the device from a table that lies there, so that a step sends only the i32 `rows`. Negative rows
 * pad the batch, and come last. Their inputs are 0, and their labels -1 or, if labels are floats, NaN.
 *
 *   gather_pixels  (table, rows) -> floats from 0 to 1, from bytes
 *   gather         (table, rows) -> i32 from bytes or i32, and floats from floats */
#pragma once

#include "graph/graph.h"

#define GATHER_PIXEL_SCALE (1.0f / 255)

enum gather_kind {
    GATHER_NUMBERS, /* bytes are pixels */
    GATHER_IDS,     /* below table->ids */
    GATHER_LABELS,
};

struct gather_attributes {
    int32_t padding; /* the bits of each element of a row that pads */
};

/* The first axis of `table` is its rows. */
struct value *gather_build(struct graph *graph, struct value *table, struct value *rows, enum gather_kind kind);

/* A label of either type, or NaN if it pads. */
double label_at(const struct tensor *labels, int64_t at);
/* Of those that do not pad. */
int64_t labels_count(const struct tensor *labels);
