#include "ops/shapes.h"

const char *sample_text(const struct graph *graph, const struct value *batch)
{
    struct shape sample = shape_item(&batch->tensor.shape);
    return shape_text(graph->arena, &sample);
}

struct err *require_image(const char *layer, const struct value *x)
{
    if (x->tensor.shape.rank == RANK_IMAGES)
        return NULL;
    if (x->tensor.shape.rank == RANK_SEQUENCES)
        return err_new(ERR_INVALID, "%s needs an image, but its input is a sequence; use attention or dense", layer);
    return err_new(ERR_INVALID, "%s needs an image, but its input is flat; put it before any dense layer", layer);
}

struct err *require_sequence(const struct graph *graph, const char *layer, const struct value *x)
{
    if (x->tensor.shape.rank == RANK_SEQUENCES)
        return NULL;
    return err_new(ERR_INVALID, "%s needs a sequence of vectors, but its input is %s; put it after an embedding", layer,
                   sample_text(graph, x));
}
