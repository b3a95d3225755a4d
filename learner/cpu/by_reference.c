/* For ops whose reference loop is fast enough: each task runs it on its own part of every operand. */
#include "cpu/general.h"

struct job {
    const struct op *op;
    struct operands whole;
};

static void narrow(struct tensor *tensors, int count, struct range part)
{
    for (struct tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        tensor->data = (char *)tensor->data + tensor_bytes(tensor) / tensor->shape.dims[0] * part.first;
        tensor->shape.dims[0] = range_length(part);
    }
}

static void run_share(const void *context, int task, struct range share)
{
    (void)task;
    const struct job *job = context;
    struct operands part = job->whole;
    narrow(part.in, part.n_in, share);
    narrow(part.out, part.n_out, share);
    job->op->reference(&part);
}

static void run(const struct cpu *cpu, const struct job *job, int64_t unit)
{
    int64_t count = job->whole.out[0].shape.dims[0];
    cpu_share(cpu, cpu_tasks_to_stream(cpu, &job->whole.in[0], count), count, unit, run_share, job);
}

void cpu_reference_by_samples(struct device *device, const struct call *call)
{
    run(cpu_of(device), &(struct job){ call->nodes[0]->op, call->stages[0] }, 1);
}

void cpu_reference_by_elements(struct device *device, const struct call *call)
{
    struct job job = { call->nodes[0]->op, call->stages[0] };
    job.whole.out[0].shape = SHAPE(tensor_count(&job.whole.out[0]));
    for (int i = 0; i < job.whole.n_in; i++)
        job.whole.in[i].shape = job.whole.out[0].shape;
    run(cpu_of(device), &job, FLOATS_PER_LINE);
}
