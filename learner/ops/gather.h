/* A batch, picked on the device from a table of bytes that lies there, so that a step sends only the i32 `rows`.
 * A negative row pads the batch.
 *
 *   gather_pixels  (table, rows) -> floats from 0 to 1; zeros for padding
 *   gather_labels  (table, rows) -> i32; -1 for padding */
#pragma once

#include "graph/graph.h"

#define GATHER_PIXEL_SCALE (1.0f / 255)

struct value *gather_pixels_build(struct graph *graph, struct value *table, struct value *rows);
struct value *gather_labels_build(struct graph *graph, struct value *table, struct value *rows);
