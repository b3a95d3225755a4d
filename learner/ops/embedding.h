/* Learnt vectors, chosen by an i32 id or by the place in a sequence. A table is (vectors, size).
 *
 *   embedding           (ids, table) -> y, with one more axis than ids
 *   embedding_gradient  (dy, ids)    -> dtable, which is 0 in the rows that no id chose
 *   positions           (x, table)   -> y, which is each sample of x plus the whole table
 *   positions_gradient  (dy)         -> dtable, the sum of dy's samples */
#pragma once

#include "ops/catalog.h"

struct value *embedding_apply(struct graph *graph, const char *name, struct value *ids, struct value *table);
struct value *positions_apply(struct graph *graph, const char *name, struct value *x, struct value *table);

extern const struct layer_type layer_embedding, layer_positions;
