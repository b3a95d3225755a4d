#include "commands/commands.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "capacity/capacity.h"
#include "commands/options.h"
#include "train/devices.h"

struct cost {
    int64_t parameters;
    double flops;
};

/* A value or node is named after its layer, and one layer's name may begin another's. Gives n_layers for none. */
static size_t layer_of(const struct model *model, const char *name)
{
    size_t found = model->n_layers, longest = 0;
    for (size_t i = 0; i < model->n_layers; i++) {
        size_t length = strlen(model->layers[i].name);
        if (length > longest && text_starts_with(name, model->layers[i].name) && strchr("./", name[length])) {
            found = i;
            longest = length;
        }
    }
    return found;
}

static struct cost *new_costs(struct arena *arena, const struct model *model, const struct graph *graph)
{
    struct cost *costs = ARENA_NEW(arena, struct cost, model->n_layers + 1);
    for (size_t i = 0; i < graph->n_values; i++)
        if (graph->values[i]->role == VALUE_PARAMETER)
            costs[layer_of(model, graph->values[i]->name)].parameters += tensor_count(&graph->values[i]->tensor);
    for (size_t i = 0; i < graph->n_nodes; i++) {
        const struct node *node = graph->nodes[i];
        struct operands operands = node_operands(node);
        costs[layer_of(model, node->name)].flops += node->op->flops ? node->op->flops(&operands) : 0;
    }
    return costs;
}

static void print_layers(struct arena *arena, const struct trainer *trainer)
{
    const struct model *model = trainer->model;
    const struct cost *costs = new_costs(arena, model, trainer->test.graph);
    int width = (int)strlen("layer");
    for (size_t i = 0; i < model->n_layers; i++)
        width = MAX(width, (int)strlen(model->layers[i].name));
    printf("  %-*s  %-14s %12s %14s\n", width, "layer", "output", "parameters", "FLOPs");
    for (size_t i = 0; i < model->n_layers; i++)
        printf("  %-*s  %-14s %12" PRId64 " %14.0f\n", width, model->layers[i].name,
               shape_text(arena, &trainer->test.layer_outputs[i]), costs[i].parameters,
               costs[i].flops / (double)model->batch_size);
}

static const char *fate_of(const struct value *value)
{
    if (value->role != VALUE_PARAMETER)
        return "not learnt";
    return value->start ? "learnt" : "learnt anew";
}

/* An ONNX file has many nodes for each of its module's layers, which are better known by their tensors. */
static void print_tensors(struct arena *arena, const struct trainer *trainer)
{
    struct weights weights = trainer_weights(trainer);
    int width = (int)strlen("tensor");
    for (size_t i = 0; i < weights.count; i++)
        width = MAX(width, (int)strlen(weights.values[i]->name));
    printf("  %-*s  %s\n", width, "tensor", "shape");
    for (size_t i = 0; i < weights.count; i++) {
        const struct value *value = weights.values[i];
        printf("  %-*s  %-16s %s\n", width, value->name, shape_text(arena, &value->saved.shape), fate_of(value));
    }
}

static void print_totals(struct arena *arena, const struct trainer *trainer)
{
    double batch_size = (double)trainer->model->batch_size;
    printf("parameters: %" PRId64 "\n", trainer_parameters(trainer));
    printf("FLOPs for each sample: %.0f to predict, %.0f to train\n", graph_flops(trainer->test.graph) / batch_size,
           graph_flops(trainer->train.graph) / batch_size);
    printf("steps: %" PRId64 " in an epoch, of %.0f samples each\n", trainer->span.steps_per_epoch, batch_size);
    printf("device: %s, with %s of tensors and data%s\n", trainer->device->description,
           text_from_bytes(arena, (int64_t)session_bytes(trainer->session)),
           trainer->train.feed->streams ? "; the training data streams from disk" : "");
    printf("peak memory: about %s\n", text_from_bytes(arena, trainer_host_bytes(trainer)));
}

struct err *check_command(struct arena *arena, const char *const *arguments)
{
    struct model model;
    TRY(options_load_model(arena, arguments[0], &model));
    AUTO(device) device = NULL;
    TRY(devices_open(&device));
    AUTO(trainer) trainer = NULL;
    TRY(trainer_plan(&model, options_data_folder(), device, capacity_memory_bytes(), &trainer));
    dataset_print(trainer->dataset, stdout);
    model_log_brought(&model, stdout);
    (model.brought.file ? print_tensors : print_layers)(arena, trainer);
    print_totals(arena, trainer);
    return trainer_check_memory(trainer_host_bytes(trainer), capacity_memory_bytes());
}
