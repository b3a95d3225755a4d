/* The three products of a dense layer. With the optimizer fused behind it, the weight's gradient is never stored. */
#include "ops/dense.h"

#include "cpu/frozen.h"
#include "cpu/gemm.h"

static struct gemm product_of(const struct call *call)
{
    const struct operands *o = &call->stages[0];
    const float *first = o->in[0].data, *second = o->in[1].data;
    if (call_stage(call, "dense")) {
        struct dense_sizes n = dense_sizes(&o->out[0], &o->in[1]);
        return (struct gemm){
            n.rows, n.units, n.inputs, { first, n.inputs, 1 }, { second, n.units, 1 }, .bias = o->in[2].data
        };
    }
    if (call_stage(call, "dense_input_gradient")) {
        struct dense_sizes n = dense_sizes(&o->in[0], &o->in[1]);
        return (struct gemm){ n.rows, n.inputs, n.units, { first, n.units, 1 }, .b = { second, 1, n.units } };
    }
    struct dense_sizes n = dense_sizes(&o->in[0], &o->out[0]);
    return (struct gemm){
        n.inputs, n.units, n.rows, { second, 1, n.inputs }, { first, n.units, 1 }, .unstored = call->n_stages > 1
    };
}

size_t cpu_dense_workspace(const struct device *device, const struct call *call)
{
    struct gemm gemm = product_of(call);
    return gemm_workspace(cpu_of(device), &gemm);
}

void cpu_dense(struct device *device, const struct call *call)
{
    if (cpu_is_frozen(cpu_of(device), call) && call_stage(call, "dense") && cpu_dense_frozen(cpu_of(device), call))
        return;
    struct gemm gemm = product_of(call);
    struct tail tail = tail_of(cpu_of(device), call, 1);
    gemm_run(cpu_of(device), &gemm, &tail, call->workspace);
}
