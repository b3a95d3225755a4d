#include "ops/optimizers.h"

#include <math.h>

enum adam_setting { ADAM_BETA1, ADAM_BETA2, ADAM_EPSILON, ADAM_DECAY };
enum sgd_setting { SGD_MOMENTUM, SGD_DECAY };

#define DECAY_SETTING(usual) \
    { \
        "weight_decay", 0, 10, .fallback = (usual) \
    }

static struct node *new_update(struct graph *graph, const struct op *op, const void *attributes,
                               const struct update *update, struct value *parameter)
{
    struct node *node = graph_node(graph, op, parameter->name, attributes,
                                   VALUES(parameter->gradient, update->learning_rate, update->step, update->scale));
    node_updates(node, parameter);
    return node;
}

static void add_state(struct graph *graph, struct node *node, const char *part)
{
    const struct value *parameter = node->out[0];
    const char *name = arena_printf(graph->arena, "%s.%s", parameter->name, part);
    node_updates(node, graph_value(graph, VALUE_STATE, name, DTYPE_F32, parameter->tensor.shape));
}

static float gradient_at(const struct operands *operands, float l2, int64_t i)
{
    const float *gradient = operands->in[0].data, *scale = operands->in[3].data, *parameter = operands->out[0].data;
    return gradient[i] * (scale ? *scale : 1) + l2 * parameter[i];
}

static void sgd_reference(const struct operands *operands)
{
    const struct sgd_attributes *sgd = operands->attributes;
    const float rate = *(const float *)operands->in[1].data;
    float *parameter = operands->out[0].data, *velocity = operands->out[1].data;
    for (int64_t i = 0; i < tensor_count(&operands->in[0]); i++) {
        float gradient = gradient_at(operands, sgd->l2, i);
        if (velocity)
            velocity[i] = sgd->momentum * velocity[i] + gradient;
        parameter[i] -= rate * (velocity ? velocity[i] : gradient);
    }
}

static const struct op op_sgd = { .name = "sgd", .reference = sgd_reference };

static void sgd_build(struct graph *graph, const struct update *update, struct value *parameter)
{
    const struct sgd_attributes *sgd =
        GRAPH_KEEP(graph, sgd_attributes, update->settings[SGD_MOMENTUM], update->settings[SGD_DECAY]);
    struct node *node = new_update(graph, &op_sgd, sgd, update, parameter);
    if (sgd->momentum > 0)
        add_state(graph, node, "velocity");
}

const struct optimizer_type optimizer_sgd = {
    .form = {
        .name = "sgd",
        .example = "sgd: {momentum: 0.9}",
        .settings = { [SGD_MOMENTUM] = { "momentum", 0, 0.9999, .fallback = 0 }, [SGD_DECAY] = DECAY_SETTING(0) },
    },
    .build = sgd_build,
};

static void adam_reference(const struct operands *operands)
{
    const struct adam_attributes *adam = operands->attributes;
    const float rate = *(const float *)operands->in[1].data;
    double step = (double)*(const int64_t *)operands->in[2].data;
    double mean_weight = 1 - pow(adam->beta1, step), variance_weight = 1 - pow(adam->beta2, step);
    float *parameter = operands->out[0].data, *mean = operands->out[1].data, *variance = operands->out[2].data;
    for (int64_t i = 0; i < tensor_count(&operands->in[0]); i++) {
        float gradient = gradient_at(operands, adam->l2, i);
        parameter[i] *= 1 - rate * adam->decay;
        mean[i] = adam->beta1 * mean[i] + (1 - adam->beta1) * gradient;
        variance[i] = adam->beta2 * variance[i] + (1 - adam->beta2) * gradient * gradient;
        parameter[i] -= rate * (mean[i] / mean_weight) / (sqrt(variance[i] / variance_weight) + adam->epsilon);
    }
}

static const struct op op_adam = { .name = "adam", .reference = adam_reference };

static void add_adam(struct graph *graph, const struct update *update, struct value *parameter, float l2, float decay)
{
    const double *settings = update->settings;
    const void *adam = GRAPH_KEEP(graph, adam_attributes, settings[ADAM_BETA1], settings[ADAM_BETA2],
                                  settings[ADAM_EPSILON], l2, decay);
    struct node *node = new_update(graph, &op_adam, adam, update, parameter);
    add_state(graph, node, "mean");
    add_state(graph, node, "variance");
}

#define ADAM_SETTINGS(usual_decay) \
    { \
        [ADAM_BETA1] = { "beta1", 0, 0.9999, .fallback = 0.9 }, \
        [ADAM_BETA2] = { "beta2", 0, 0.99999, .fallback = 0.999 }, \
        [ADAM_EPSILON] = { "epsilon", 1e-16, 1, .fallback = 1e-8 }, [ADAM_DECAY] = DECAY_SETTING(usual_decay), \
    }

static void adam_build(struct graph *graph, const struct update *update, struct value *parameter)
{
    add_adam(graph, update, parameter, (float)update->settings[ADAM_DECAY], 0);
}

const struct optimizer_type optimizer_adam = {
    .form = { .name = "adam", .example = "adam: {beta1: 0.9}", .settings = ADAM_SETTINGS(0) },
    .build = adam_build,
};

static void adamw_build(struct graph *graph, const struct update *update, struct value *parameter)
{
    add_adam(graph, update, parameter, 0, (float)update->settings[ADAM_DECAY]);
}

const struct optimizer_type optimizer_adamw = {
    .form = { .name = "adamw", .example = "adamw: {weight_decay: 0.01}", .settings = ADAM_SETTINGS(0.01) },
    .build = adamw_build,
};
