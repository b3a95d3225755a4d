/* The usual ways to cut a kernel into tasks. */
#include "cpu/kernels.h"

struct shares {
    int64_t count, unit;
    share_task *task;
    const void *context;
};

static void run_share(const void *context, int task, int tasks)
{
    const struct shares *shares = context;
    shares->task(shares->context, task, range_share(shares->count, shares->unit, task, tasks));
}

void cpu_share(const struct cpu *cpu, int tasks, int64_t count, int64_t unit, share_task *task, const void *context)
{
    pool_run(cpu->pool, tasks, run_share, &(struct shares){ count, unit, task, context });
}

struct samples {
    const struct simd *simd;
    const struct operands *operands;
    sample_task *task;
};

static void run_samples(const void *context, int task, struct range share)
{
    (void)task;
    const struct samples *samples = context;
    for (int64_t sample = share.first; sample < share.end; sample++)
        samples->task(samples->simd, samples->operands, sample);
}

void cpu_each_sample(const struct device *device, const struct call *call, sample_task *task)
{
    const struct cpu *cpu = cpu_of(device);
    const struct operands *o = &call->stages[0];
    const struct tensor *larger = tensor_count(&o->in[0]) > tensor_count(&o->out[0]) ? &o->in[0] : &o->out[0];
    int64_t count = o->out[0].shape.dims[0];
    cpu_share(cpu, cpu_tasks_to_stream(cpu, larger, count), count, 1, run_samples,
              &(struct samples){ cpu->simd, o, task });
}
