/* The reference loops against numbers worked out from the formulas, since everything else is judged by them. */
#include <math.h>

#include "compile/passes.h"
#include "nets.h"
#include "ops/conv.h"
#include "ops/cross_entropy.h"
#include "ops/dropout.h"
#include "ops/max_pool.h"
#include "ops/optimizers.h"
#include "ops/tally.h"

#define FLOATS(...) ((const float[]){ __VA_ARGS__ })

static void set(const struct plain *plain, const struct value *value, const void *data)
{
    memcpy(plain->data[value->index], data, tensor_bytes(&value->tensor));
}

static void expect(const struct plain *plain, const struct value *value, const float *expected)
{
    check_close(value, plain->data[value->index], expected, 1e-6, "by the formula");
}

Test(ops, conv_correlates_a_padded_image_and_max_pool_keeps_the_largest)
{
    AUTO(arena) arena = arena_new();
    struct graph *graph = graph_new(arena);
    struct value *x = graph_value(graph, VALUE_INPUT, "x", DTYPE_F32, SHAPE(1, 2, 3, 1)), *y, *pooled;
    CHECK_OK(
        layer_conv.build(graph, &(struct layer){ .name = "conv", .settings = (double[]){ 1, 3, 1, 0, 1, 1 } }, x, &y));
    CHECK_OK(layer_max_pool.build(graph, &(struct layer){ .name = "pool", .settings = (double[]){ 2 } }, y, &pooled));
    struct plain plain = plain_new(arena, graph, &(uint64_t){ 1 });
    set(&plain, x, FLOATS(1, 2, 3, 4, 5, 6));
    set(&plain, graph->nodes[0]->in[1], FLOATS(0, 100, 0, 0, 1, 10, 0, 0, 0)); /* above, itself, and to the right */
    set(&plain, graph->nodes[0]->in[2], FLOATS(0.5f));
    plain_run(&plain);
    expect(&plain, y, FLOATS(21.5f, 32.5f, 3.5f, 154.5f, 265.5f, 306.5f));
    expect(&plain, pooled, FLOATS(265.5f));
}

Test(ops, the_loss_and_the_tally_leave_out_padding_and_survive_large_scores)
{
    AUTO(arena) arena = arena_new();
    struct graph *graph = graph_new(arena);
    struct value *scores = graph_value(graph, VALUE_INPUT, "scores", DTYPE_F32, SHAPE(3, 2)), *loss;
    struct value *labels = graph_value(graph, VALUE_INPUT, "labels", DTYPE_I32, SHAPE(3));
    struct value *step = graph_value(graph, VALUE_INPUT, "step", DTYPE_I64, SHAPE(1));
    CHECK_OK(loss_cross_entropy.build(graph, scores, labels, &loss));
    struct value *totals = tally_build(graph, "tally", loss, scores, labels, step);
    struct plain plain = plain_new(arena, graph, &(uint64_t){ 1 });
    set(&plain, scores, FLOATS(1000, 1000, 9, 0, 0, logf(3)));
    set(&plain, labels, (int32_t[]){ 1, -1, 1 });
    plain_run(&plain);
    plain_run(&plain);

    float mean = (logf(2) + logf(4.f / 3)) / 2;
    const struct tally *tally = plain.data[totals->index];
    expect(&plain, loss, &mean);
    cr_assert(tally->samples == 4 && tally->correct == 2 && tally->failed_step == 0);
    cr_assert_float_eq(tally->loss, 4 * mean, 1e-6);
}

/* A parameter that starts at 1, after gradients of 1 and then -3 at a rate of 0.1. */
static float after_two_steps(const struct optimizer_type *optimizer, const double *settings)
{
    AUTO(arena) arena = arena_new();
    struct graph *graph = graph_new(arena);
    struct value *parameter = graph_value(graph, VALUE_PARAMETER, "p", DTYPE_F32, SHAPE(1));
    struct update update = { .settings = settings };
    parameter->mean = 1;
    parameter->gradient = graph_value(graph, VALUE_INPUT, "g", DTYPE_F32, SHAPE(1));
    update.learning_rate = graph_value(graph, VALUE_INPUT, "rate", DTYPE_F32, SHAPE(1));
    update.step = graph_value(graph, VALUE_INPUT, "step", DTYPE_I64, SHAPE(1));
    gradients_apply(graph, optimizer, &update);
    struct plain plain = plain_new(arena, graph, &(uint64_t){ 1 });
    set(&plain, update.learning_rate, FLOATS(0.1f));
    for (int64_t step = 1; step <= 2; step++) {
        set(&plain, update.step, &step);
        set(&plain, parameter->gradient, FLOATS(step == 1 ? 1 : -3));
        plain_run(&plain);
    }
    return *(float *)plain.data[parameter->index];
}

Test(ops, the_optimizers_follow_their_formulas)
{
    cr_assert_float_eq(after_two_steps(&optimizer_sgd, (double[]){ 0, 0 }), 1 - 0.1 + 0.3, 1e-6);
    cr_assert_float_eq(after_two_steps(&optimizer_sgd, (double[]){ 0.5, 0 }), 1 - 0.1 + 0.25, 1e-6);
    double second = (-1.25 / 0.75) / (sqrt(2.4375 / 0.4375) + 1);
    cr_assert_float_eq(after_two_steps(&optimizer_adam, (double[]){ 0.5, 0.75, 1, 0 }), 1 - 0.05 - 0.1 * second, 1e-6);
    cr_assert_float_eq(after_two_steps(&optimizer_sgd, (double[]){ 0, 2 }), 0.7 - 0.1 * (-3 + 2 * 0.7), 1e-6);
    cr_assert_float_eq(after_two_steps(&optimizer_adamw, (double[]){ 0.5, 0.75, 1, 2 }),
                       (0.8 - 0.05) * 0.8 - 0.1 * second, 1e-6);
}

Test(ops, dropout_keeps_the_mean_changes_with_the_step_and_is_absent_from_testing)
{
    enum { LENGTH = 40000 };
    AUTO(arena) arena = arena_new();
    struct graph *graph = graph_new(arena);
    struct value *x = graph_value(graph, VALUE_STATE, "x", DTYPE_F32, SHAPE(1, LENGTH)), *y;
    struct layer layer = { .name = "dropout", .settings = (double[]){ 0.2 } };
    x->mean = 1;
    CHECK_OK(layer_dropout.build(graph, &layer, x, &y));
    cr_assert_eq(y, x);

    layer.step = graph_value(graph, VALUE_INPUT, "step", DTYPE_I64, SHAPE(1));
    CHECK_OK(layer_dropout.build(graph, &layer, x, &y));
    struct plain runs[2];
    for (int64_t step = 0; step < 2; step++) {
        runs[step] = plain_new(arena, graph, &(uint64_t){ 1 });
        set(&runs[step], layer.step, &step);
        plain_run(&runs[step]);
    }
    const float *first = runs[0].data[y->index], *second = runs[1].data[y->index];
    double sum = 0, dropped = 0, dropped_twice = 0;
    for (int i = 0; i < LENGTH; i++) {
        sum += first[i];
        dropped += first[i] == 0;
        dropped_twice += first[i] == 0 && second[i] == 0;
    }
    cr_assert_float_eq(sum / LENGTH, 1, 0.01);
    cr_assert_float_eq(dropped / LENGTH, 0.2, 0.01);
    cr_assert_float_eq(dropped_twice / LENGTH, 0.04, 0.005);
}
