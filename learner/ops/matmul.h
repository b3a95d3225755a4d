/* Products of many pairs of matrices, where both come from the samples. A factor that is `turned` lies transposed.
 *
 *   matmul  (a, b) -> y: `count` times, rows x depth by depth x columns; its own gradient */
#pragma once

#include "graph/graph.h"

struct matmul_attributes {
    int64_t count, rows, columns, depth;
    bool a_turned, b_turned;
};

struct value *matmul_apply(struct graph *graph, const char *name, struct value *a, struct value *b,
                           struct matmul_attributes sizes, struct shape shape);
