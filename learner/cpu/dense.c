/* The three products of a dense layer, each with what is fused behind it. */
#include "ops/dense.h"

#include <string.h>

#include "cpu/gemm.h"
#include "cpu/update.h"

/* Where the rows of a product go. */
struct sink {
    const struct simd *simd;
    int64_t columns;
    float *to;
    const float *bias, *gate;
    bool relu;
    struct updater updater;
};

static void store_biased(const void *context, int64_t row, int64_t column, const float *sums, int64_t count)
{
    const struct sink *sink = context;
    sink->simd->add(sink->to + row * sink->columns + column, sums, sink->bias + column, sink->relu, count);
}

static void store_gated(const void *context, int64_t row, int64_t column, const float *sums, int64_t count)
{
    const struct sink *sink = context;
    int64_t at = row * sink->columns + column;
    sink->simd->gate(sink->to + at, sums, sink->gate ? sink->gate + at : NULL, count);
}

static void apply_update(const void *context, int64_t row, int64_t column, const float *sums, int64_t count)
{
    const struct sink *sink = context;
    updater_apply(&sink->updater, row * sink->columns + column, sums, count);
}

static void multiply(const struct cpu *cpu, const struct call *call, struct gemm *gemm, struct sink *sink)
{
    sink->simd = cpu->simd;
    sink->columns = gemm->columns;
    sink->to = call_last(call)->out[0].data;
    gemm->context = sink;
    gemm_run(cpu, gemm, call->workspace);
}

static struct gemm forward_product(const struct call *call)
{
    const struct tensor *x = &call->stages[0].in[0], *w = &call->stages[0].in[1];
    struct dense_sizes n = dense_sizes(&call->stages[0].out[0], w);
    return (struct gemm){ n.rows, n.units, n.inputs, .a = { x->data, n.inputs, 1 }, .b = { w->data, n.units, 1 } };
}

size_t cpu_dense_workspace(const struct device *device, const struct call *call)
{
    struct gemm gemm = forward_product(call);
    return gemm_workspace(cpu_of(device), &gemm);
}

void cpu_dense(struct device *device, const struct call *call)
{
    struct gemm gemm = forward_product(call);
    struct sink sink = { .bias = call->stages[0].in[2].data, .relu = call_stage(call, "relu") != NULL };
    gemm.finish = store_biased;
    multiply(cpu_of(device), call, &gemm, &sink);
}

static struct gemm input_product(const struct call *call)
{
    const struct tensor *dy = &call->stages[0].in[0], *w = &call->stages[0].in[1];
    struct dense_sizes n = dense_sizes(dy, w);
    return (struct gemm){ n.rows, n.inputs, n.units, .a = { dy->data, n.units, 1 }, .b = { w->data, 1, n.units } };
}

size_t cpu_dense_input_gradient_workspace(const struct device *device, const struct call *call)
{
    struct gemm gemm = input_product(call);
    return gemm_workspace(cpu_of(device), &gemm);
}

void cpu_dense_input_gradient(struct device *device, const struct call *call)
{
    const struct operands *relu = call_stage(call, "relu_gradient");
    struct gemm gemm = input_product(call);
    struct sink sink = { .gate = relu ? relu->in[1].data : NULL };
    gemm.finish = store_gated;
    multiply(cpu_of(device), call, &gemm, &sink);
}

static struct gemm weight_product(const struct call *call)
{
    const struct tensor *dy = &call->stages[0].in[0], *x = &call->stages[0].in[1];
    struct dense_sizes n = dense_sizes(dy, &call->stages[0].out[0]);
    return (struct gemm){ n.inputs, n.units, n.rows, .a = { x->data, 1, n.inputs }, .b = { dy->data, n.units, 1 } };
}

size_t cpu_dense_weight_gradient_workspace(const struct device *device, const struct call *call)
{
    struct gemm gemm = weight_product(call);
    return gemm_workspace(cpu_of(device), &gemm);
}

/* With the optimizer fused behind it, the gradient is never stored. */
void cpu_dense_weight_gradient(struct device *device, const struct call *call)
{
    struct gemm gemm = weight_product(call);
    struct sink sink = { 0 };
    gemm.finish = store_gated;
    if (call->n_stages > 1) {
        sink.updater = updater_of(cpu_of(device), call);
        gemm.finish = apply_update;
        for (size_t i = 0; i < COUNT(gemm.touched); i++)
            gemm.touched[i] = call_last(call)->out[i].data;
    }
    multiply(cpu_of(device), call, &gemm, &sink);
}

void cpu_dense_bias_gradient(struct device *device, const struct call *call)
{
    const struct operands *operands = &call->stages[0];
    struct dense_sizes n = dense_sizes(&operands->in[0], &operands->out[0]);
    float *db = memset(operands->out[0].data, 0, n.units * sizeof *db);
    cpu_of(device)->simd->add_rows(db, operands->in[0].data, n.units, n.rows, n.units);
}
