/* Multi-head self-attention. The layer is a dense layer that makes queries, keys and values, this op, and another dense
 * layer. `qkv` is (samples, length, 3 * width): a position's queries, keys and values, each cut into the heads.
 * `weights` is (samples, heads, length, length): for each query, the softmax of its products with the keys over the
 * root of the head's size. If the op is causal, a query's weights are 0 for all keys after its own.
 *
 *   attention           (qkv)              -> y, weights
 *   attention_gradient  (dy, qkv, weights) -> dqkv */
#pragma once

#include "ops/catalog.h"

enum { ATTENTION_LENGTH_MAX = 1 << 15 };

struct attention_attributes {
    int64_t samples, length, heads, head_size;
    bool causal;
};

struct value *attention_apply(struct graph *graph, const char *name, struct value *qkv, struct attention_attributes n);

extern const struct layer_type layer_attention;
