/* Kernels that stream over their operands once. */
#include "cpu/tail.h"

struct job {
    struct tail tail;
    const float *x;
};

static void tail_share(const void *context, int task, struct range share)
{
    (void)task;
    const struct job *job = context;
    tail_apply(&job->tail, share.first, job->x + share.first, range_length(share));
}

void cpu_elementwise(struct device *device, const struct call *call)
{
    const struct cpu *cpu = cpu_of(device);
    const struct tensor *x = &call->stages[0].in[0];
    struct job job = { tail_of(cpu, call, 0), x->data };
    int64_t count = tensor_count(x);
    cpu_share(cpu, cpu_tasks_to_stream(cpu, x, count), count, FLOATS_PER_LINE, tail_share, &job);
}

static void add_positions(const struct simd *simd, const struct operands *o, int64_t sample)
{
    int64_t count = tensor_count(&o->in[1]);
    simd->map[MAP_ADD](floats_at(&o->out[0], sample * count), floats_at(&o->in[0], sample * count), o->in[1].data,
                       count);
}

void cpu_positions(struct device *device, const struct call *call)
{
    cpu_each_sample(device, call, add_positions);
}
