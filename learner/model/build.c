/* From a model to a graph. An op says what is wrong with a shape, and this file adds where it was written. */
#include "model/model.h"

static struct err *locate(const struct choice *choice, struct err *problem)
{
    AUTO(err) owned = problem;
    return owned ? yml_refuse(choice->source, "%s", owned->message) : NULL;
}

/* The limits of settings and samples keep one layer's counts within 64 bits, provided that its input passed here. */
static struct err *check_sizes(const struct graph *graph, size_t first_value, size_t end)
{
    for (size_t i = first_value; i < end; i++) {
        const struct value *value = graph->values[i];
        if (tensor_count(&value->tensor) > MODEL_TENSOR_MAX)
            return err_new(ERR_INVALID, "needs a tensor of %s, over the limit of %d elements; use a smaller %s",
                           shape_text(graph->arena, &value->tensor.shape), MODEL_TENSOR_MAX,
                           value->role == VALUE_PARAMETER ? "layer, or pool before it" : "layer or batch_size");
    }
    return NULL;
}

struct err *model_build_layers(const struct model *model, struct graph *graph, struct value *step, struct value *x,
                               struct value **y, struct shape *outputs)
{
    TRY(locate(&model->layers[0], check_sizes(graph, x->index, x->index + 1)));
    for (size_t i = 0; i < model->n_layers; i++) {
        const struct choice *choice = &model->layers[i];
        struct layer layer = { choice->name, choice->settings, step, model->seed };
        size_t first_value = graph->n_values;
        TRY(locate(choice, ((const struct layer_type *)choice->form)->build(graph, &layer, x, &x)));
        TRY(locate(choice, check_sizes(graph, first_value, graph->n_values)));
        if (outputs)
            outputs[i] = shape_item(&x->tensor.shape);
    }
    *y = x;
    if (!x->learns)
        return yml_refuse(model->layers[model->n_layers - 1].source, "no layer has anything to learn; add `dense: N`");
    return NULL;
}

struct err *model_build_loss(const struct model *model, struct graph *graph, struct value *y, struct value *labels,
                             struct value **loss)
{
    return locate(&model->loss, ((const struct loss_type *)model->loss.form)->build(graph, y, labels, loss));
}
