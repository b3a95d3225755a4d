/* Many small products: a task takes whole pairs. */
#include "ops/matmul.h"

#include "cpu/general.h"

struct job {
    const struct simd *simd;
    const struct call *call;
    int tasks;
    int64_t task_floats;
};

static struct job plan(const struct cpu *cpu, const struct call *call)
{
    const struct matmul_attributes *n = call->stages[0].attributes;
    double work = (double)tensor_count(&call->stages[0].out[0]) * (double)(n->depth + WORK_PER_ELEMENT);
    return (struct job){ cpu->simd, call, cpu_tasks(cpu, work, n->count),
                         odd_lines(simd_panels_floats(cpu->simd, n->depth, n->columns)) };
}

static void multiply_share(const void *context, int task, struct range pairs)
{
    const struct job *job = context;
    const struct operands *o = &job->call->stages[0];
    const struct matmul_attributes *n = o->attributes;
    float *own = (float *)job->call->workspace + task * job->task_floats;
    struct panels packed = simd_panels(job->simd, own, n->depth, n->columns);
    for (int64_t pair = pairs.first; pair < pairs.end; pair++) {
        const float *b = floats_at(&o->in[1], pair * n->depth * n->columns);
        job->simd->pack(packed, n->b_turned ? (struct matrix){ b, 1, n->depth } : (struct matrix){ b, n->columns, 1 },
                        n->depth, n->columns);
        job->simd->multiply(&(struct product){
            .rows = n->rows,
            .columns = n->columns,
            .depth = n->depth,
            .a = floats_at(&o->in[0], pair * n->rows * n->depth),
            .a_rows = { n->a_turned ? 1 : n->depth },
            .a_steps = { n->a_turned ? n->rows : 1 },
            .b = packed,
            .c = floats_at(&o->out[0], pair * n->rows * n->columns),
            .c_rows = { n->columns },
        });
    }
}

size_t cpu_matmul_workspace(const struct device *device, const struct call *call)
{
    struct job job = plan(cpu_of(device), call);
    return job.tasks * job.task_floats * sizeof(float);
}

void cpu_matmul(struct device *device, const struct call *call)
{
    const struct matmul_attributes *n = call->stages[0].attributes;
    struct job job = plan(cpu_of(device), call);
    cpu_share(cpu_of(device), job.tasks, n->count, 1, multiply_share, &job);
}
