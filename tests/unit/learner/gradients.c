/* The backward ops against finite differences of the forward ones. */
#include <math.h>

#include "compile/passes.h"
#include "nets.h"
#include "ops/add.h"
#include "ops/batch_norm.h"
#include "ops/cross_entropy.h"
#include "ops/dense.h"
#include "ops/relu.h"

#define NUDGE 0.004f

/* Shuffled values that are further from each other and from 0 than a nudge, so that none crosses a kink. */
static void spread_out(float *x, int64_t count, uint64_t *seed)
{
    for (int64_t i = 0; i < count; i++) {
        int64_t j = (int64_t)(test_random(seed) % (i + 1)), place = i - count / 2;
        x[i] = x[j];
        x[j] = ((float)place + 0.5f) * 4 * NUDGE;
    }
}

/* The function whose slopes are compared: y, weighted by what the backward pass is given as its gradient. */
static double weighted_sum(const struct plain *plain, const struct value *y, size_t forward_nodes)
{
    for (size_t i = 0; i < forward_nodes; i++)
        plain_run_node(plain, plain->graph->nodes[i]);
    const float *values = plain->data[y->index], *weights = plain->data[y->gradient->index];
    double sum = 0;
    for (int64_t i = 0; i < tensor_count(&y->tensor); i++)
        sum += (double)values[i] * weights[i];
    return sum;
}

static float *measure_slopes(const struct plain *plain, const struct value *x, const struct value *y, size_t nodes)
{
    float *values = plain->data[x->index], *slopes = ARENA_NEW(plain->graph->arena, float, tensor_count(&x->tensor));
    for (int64_t i = 0; i < tensor_count(&x->tensor); i++) {
        float middle = values[i];
        values[i] = middle + NUDGE;
        double above = weighted_sum(plain, y, nodes);
        values[i] = middle - NUDGE;
        slopes[i] = (above - weighted_sum(plain, y, nodes)) / (2 * NUDGE);
        values[i] = middle;
    }
    return slopes;
}

/* Checks the gradient of every parameter. The graph's first value is one, and its second an integer input. */
static void check_gradients(struct graph *graph, struct value *y, const void *integers, const char *what)
{
    uint64_t seed = 7;
    size_t forward_nodes = graph->n_nodes;
    gradients_derive(graph, y);
    y->gradient->spread = 0.9f;
    struct plain plain = plain_new(graph->arena, graph, &seed);
    spread_out(plain.data[0], tensor_count(&graph->values[0]->tensor), &seed);
    memcpy(plain.data[1], integers, tensor_bytes(&graph->values[1]->tensor));
    plain_run(&plain);
    for (size_t i = 0; i < graph->n_values; i++) {
        const struct value *x = graph->values[i];
        if (x->role != VALUE_PARAMETER)
            continue;
        cr_assert(x->gradient, "%s: %s has no gradient", what, x->name);
        check_close(x, plain.data[x->gradient->index], measure_slopes(&plain, x, y, forward_nodes), 2e-3, what);
    }
}

static double small_setting(const struct setting *setting, uint64_t *seed)
{
    uint64_t draw = test_random(seed), choices = 0;
    if (setting->flag)
        return (double)(draw % 2);
    if (!setting->choices)
        return setting->whole ? setting->min + (double)(draw % 3)
                              : (setting->min + setting->max) / (double)(2 + draw % 3);
    while (setting->choices[choices])
        choices++;
    return (double)(draw % MAX(choices, 1));
}

/* False if the layer refuses these settings or this shape. */
static bool check_layer(const struct layer_type *type, struct shape shape, uint64_t *seed)
{
    AUTO(arena) arena = arena_new();
    struct graph *graph = graph_new(arena);
    struct value *x = graph_value(graph, type->takes_ids ? VALUE_STATE : VALUE_PARAMETER, "x", DTYPE_F32, shape), *y;
    struct value *integers = graph_value(graph, VALUE_INPUT, "integers", DTYPE_I32, SHAPE(2, 3));
    integers->ids = 4;
    double settings[SETTINGS_MAX];
    for (int i = 0; type->form.settings[i].name; i++)
        settings[i] = small_setting(&type->form.settings[i], seed);
    struct layer layer = { "layer", settings, .step = integers, .samples = integers, .others = VALUES(x, x) };
    AUTO(err) refusal = type->build(graph, &layer, type->takes_ids ? integers : x, &y);
    if (!refusal)
        check_gradients(graph, y, (int32_t[]){ 2, 0, 3, 2, 2, 0 }, type->form.name);
    return !refusal;
}

Test(gradients, of_every_layer_in_the_catalog_match_finite_differences)
{
    for (const struct form *const *form = catalog_layers; *form; form++) {
        uint64_t seed = 1;
        int checked = 0;
        for (int i = 0; i < 400 && checked < 16; i++)
            checked += check_layer((const struct layer_type *)*form, i % 4 ? SHAPE(2, 4, 5, 2) : SHAPE(2, 5, 6), &seed);
        cr_assert_eq(checked, 16, "%s refused most settings", (*form)->name);
    }
}

Test(gradients, of_every_general_op_and_of_a_frozen_batch_norm_match_finite_differences)
{
    for (int number = 0; number <= GENERAL_OPS; number++) {
        AUTO(arena) arena = arena_new();
        struct graph *graph = graph_new(arena);
        struct value *x = graph_value(graph, VALUE_PARAMETER, "x", DTYPE_F32, SHAPE(2, 4, 5, 3));
        graph_value(graph, VALUE_INPUT, "unused", DTYPE_I32, SHAPE(1));
        struct value *held = graph_value(graph, VALUE_STATE, "held", DTYPE_F32, SHAPE(3));
        held->mean = 2;
        held->spread = 1;
        struct value *y =
            number < GENERAL_OPS
                ? general_op(graph, x, number)
                : batch_norm_apply(graph, "norm", x, (struct batch_norm_vectors){ held, held, held, held },
                                   (struct batch_norm_attributes){ .epsilon = 0.1f }, NULL);
        check_gradients(graph, y, &(int32_t){ 0 }, arena_printf(arena, "general op %d", number));
    }
}

Test(gradients, of_every_loss_in_the_catalog_match_finite_differences)
{
    for (const struct form *const *form = catalog_losses; *form; form++) {
        AUTO(arena) arena = arena_new();
        struct graph *graph = graph_new(arena);
        bool classes = *form == &loss_cross_entropy.form;
        struct value *scores = graph_value(graph, VALUE_PARAMETER, "scores", DTYPE_F32, SHAPE(4, classes ? 7 : 1)),
                     *loss;
        struct value *labels = graph_value(graph, VALUE_INPUT, "labels", DTYPE_I32, SHAPE(4));
        CHECK_OK(((const struct loss_type *)*form)->build(graph, scores, labels, &loss));
        check_gradients(graph, loss, (int32_t[]){ classes ? 6 : 1, 0, -1, 1 }, (*form)->name);
    }
}

Test(gradients, of_a_value_with_several_readers_are_summed)
{
    AUTO(arena) arena = arena_new();
    struct graph *graph = graph_new(arena);
    struct value *x = graph_value(graph, VALUE_PARAMETER, "x", DTYPE_F32, SHAPE(3, 5)), *left, *right;
    graph_value(graph, VALUE_INPUT, "unused", DTYPE_I32, SHAPE(1));
    CHECK_OK(layer_relu.build(graph, &(struct layer){ .name = "left" }, x, &left));
    CHECK_OK(layer_dense.build(graph, &(struct layer){ .name = "right", .settings = (double[]){ 5 } }, x, &right));
    struct value *y = add_build(graph, "skip", add_build(graph, "join", left, right), x);
    check_gradients(graph, y, &(int32_t){ 0 }, "a diamond");
}
