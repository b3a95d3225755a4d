/* The kinds of batch that layers tell apart, and what they say of one that does not fit. */
#pragma once

#include "base/err.h"
#include "graph/graph.h"

enum {
    RANK_FLAT = 2,      /* (samples, features) */
    RANK_SEQUENCES = 3, /* (samples, length, width) */
    RANK_IMAGES = 4,    /* (samples, height, width, channels) */
};

/* The shape of one sample, such as "28x28x1". */
const char *sample_text(const struct graph *graph, const struct value *batch);
MUST_USE struct err *require_image(const char *layer, const struct value *x);
MUST_USE struct err *require_sequence(const struct graph *graph, const char *layer, const struct value *x);
