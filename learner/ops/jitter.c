#include "ops/jitter.h"

static void reference(const struct operands *operands)
{
    const int64_t *dims = operands->in[0].shape.dims, height = dims[1], width = dims[2], channels = dims[3];
    const float *x = operands->in[0].data;
    float *y = operands->out[0].data;
    for (int64_t image = 0; image < dims[0]; image++, x += height * width * channels) {
        struct jitter jitter = jitter_of(operands->attributes, *(const int64_t *)operands->in[1].data, image);
        for (int64_t row = jitter.down; row < height + jitter.down; row++)
            for (int64_t at = 0; at < width; at++) {
                int64_t column = (jitter.flipped ? width - 1 - at : at) + jitter.right;
                bool inside = row >= 0 && row < height && column >= 0 && column < width;
                for (int64_t c = 0; c < channels; c++)
                    *y++ = inside ? x[(row * width + column) * channels + c] : 0;
            }
    }
}

static void gradient(struct graph *graph, const struct node *node, struct value *dy, struct value **dx)
{
    const struct jitter_attributes *forth = node->attributes;
    const void *back = GRAPH_KEEP(graph, jitter_attributes, forth->key, forth->flip, forth->reach, -forth->direction);
    dx[0] = graph_result_like(graph, graph_node(graph, node->op, node->name, back, VALUES(dy, node->in[1])), dy);
}

static const struct op op_jitter = { .name = "jitter", .reference = reference, .gradient = gradient };

static struct value *build(struct graph *graph, const struct layer *layer, struct value *x, bool flip, int reach)
{
    if (!layer->step)
        return x;
    const void *attributes = GRAPH_KEEP(graph, jitter_attributes, random_key(layer->seed, layer->name), flip, reach, 1);
    return graph_result_like(graph, graph_node(graph, &op_jitter, layer->name, attributes, VALUES(x, layer->step)), x);
}

static struct err *build_crop(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    TRY(require_image("random_crop", x));
    *y = build(graph, layer, x, false, (int)layer->settings[0]);
    return NULL;
}

const struct layer_type layer_random_crop = {
    .form = {
        .name = "random_crop",
        .example = "random_crop: {padding: 4}",
        .settings = { { "padding", 1, 256, .required = true, .whole = true } },
    },
    .build = build_crop,
};

static struct err *build_flip(struct graph *graph, const struct layer *layer, struct value *x, struct value **y)
{
    TRY(require_image("random_flip", x));
    *y = build(graph, layer, x, true, 0);
    return NULL;
}

const struct layer_type layer_random_flip = {
    .form = { .name = "random_flip", .example = "random_flip" },
    .build = build_flip,
};
