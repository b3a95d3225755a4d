/* Two-dimensional convolution with a square window. Channels and filters are cut into groups, and a filter reads only
 * the channels of its own. The weight is (size, size, channels / groups, filters).
 *
 *   conv           (x, w, b)  -> y; b may be left out
 *   conv_gradient  (dy, x, w) -> dw, db, and dx if the node has a third output
 *
 * The gradients are one op so that a kernel can prepare each image's dy once for all three. */
#pragma once

#include "ops/catalog.h"

enum { CONV_FILTERS_MAX = 1 << 14, CONV_SIZE_MAX = 31 };

struct conv_attributes {
    int64_t stride, padding; /* the second is 0, or half of an odd size */
};

struct conv_sizes {
    int64_t images, height, width, channels; /* of x */
    int64_t out_height, out_width, filters;  /* of y */
    int64_t size, stride, padding, groups;
};

static inline struct conv_sizes conv_sizes(const struct conv_attributes *attributes, const struct tensor *x,
                                           const struct tensor *w)
{
    const int64_t *dims = x->shape.dims, size = w->shape.dims[0];
    return (struct conv_sizes){
        .images = dims[0],
        .height = dims[1],
        .width = dims[2],
        .channels = dims[3],
        .out_height = (dims[1] + 2 * attributes->padding - size) / attributes->stride + 1,
        .out_width = (dims[2] + 2 * attributes->padding - size) / attributes->stride + 1,
        .filters = shape_last(&w->shape),
        .size = size,
        .stride = attributes->stride,
        .padding = attributes->padding,
        .groups = dims[3] / w->shape.dims[2],
    };
}

struct value *conv_apply(struct graph *graph, const char *name, struct value *x, struct value *w, struct value *b,
                         struct conv_attributes steps);

extern const struct layer_type layer_conv;
