#include "ops/layer_norm.h"

#include <string.h>

#include "cpu/tail.h"

struct job {
    const struct simd *simd;
    const struct operands *operands;
    struct norm_row first;
    int64_t rows;
    int tasks;
    struct tail tail;
    float *sums; /* for each task, dweight and then dbias */
};

static struct job plan(const struct cpu *cpu, const struct call *call, const struct tensor *x, const float *weight,
                       const struct tensor *statistics)
{
    struct norm_row first = { x->data, weight, statistics->data, shape_last(&x->shape) };
    int64_t rows = statistics->shape.dims[0];
    return (struct job){ cpu->simd, &call->stages[0], first, rows, .tasks = cpu_tasks_to_stream(cpu, x, rows) };
}

static struct norm_row row_at(const struct job *job, int64_t number)
{
    struct norm_row row = job->first;
    row.x += number * row.width;
    row.statistics += 2 * number;
    return row;
}

static void forward_share(const void *context, int task, struct range rows)
{
    (void)task;
    const struct job *job = context;
    const struct operands *o = job->operands;
    float epsilon = ((const struct layer_norm_attributes *)o->attributes)->epsilon;
    for (int64_t i = rows.first; i < rows.end; i++) {
        struct norm_row row = row_at(job, i);
        job->simd->layer_norm(floats_at(&o->out[0], i * row.width), &row, o->in[2].data, epsilon);
    }
}

void cpu_layer_norm(struct device *device, const struct call *call)
{
    const struct operands *o = &call->stages[0];
    struct job job = plan(cpu_of(device), call, &o->in[0], o->in[1].data, &o->out[1]);
    cpu_share(cpu_of(device), job.tasks, job.rows, 1, forward_share, &job);
}

static void input_gradient_share(const void *context, int task, struct range rows)
{
    (void)task;
    const struct job *job = context;
    for (int64_t i = rows.first; i < rows.end; i++) {
        struct norm_row row = row_at(job, i);
        int64_t at = i * row.width;
        job->simd->layer_norm_input_gradient(job->tail.out + at, floats_at(&job->operands->in[0], at), &row);
        tail_apply(&job->tail, at, job->tail.out + at, row.width);
    }
}

void cpu_layer_norm_input_gradient(struct device *device, const struct call *call)
{
    const struct operands *o = &call->stages[0];
    struct job job = plan(cpu_of(device), call, &o->in[1], o->in[3].data, &o->in[2]);
    job.tail = tail_of(cpu_of(device), call, 1);
    cpu_share(cpu_of(device), job.tasks, job.rows, 1, input_gradient_share, &job);
}

static struct job plan_weight_gradient(const struct cpu *cpu, const struct call *call)
{
    return plan(cpu, call, &call->stages[0].in[1], NULL, &call->stages[0].in[2]);
}

static void weight_gradient_share(const void *context, int task, struct range rows)
{
    const struct job *job = context;
    int64_t stride = odd_lines(job->first.width);
    float *sums = memset(job->sums + 2 * task * stride, 0, 2 * stride * sizeof *sums);
    for (int64_t i = rows.first; i < rows.end; i++) {
        struct norm_row row = row_at(job, i);
        job->simd->layer_norm_weight_gradient(sums, sums + stride, floats_at(&job->operands->in[0], i * row.width),
                                              &row);
    }
}

size_t cpu_layer_norm_weight_gradient_workspace(const struct device *device, const struct call *call)
{
    struct job job = plan_weight_gradient(cpu_of(device), call);
    return 2 * job.tasks * odd_lines(job.first.width) * sizeof(float);
}

void cpu_layer_norm_weight_gradient(struct device *device, const struct call *call)
{
    const struct cpu *cpu = cpu_of(device);
    struct job job = plan_weight_gradient(cpu, call);
    int64_t stride = odd_lines(job.first.width);
    job.sums = call->workspace;
    cpu_share(cpu, job.tasks, job.rows, 1, weight_gradient_share, &job);
    for (int i = 0; i < 2; i++) {
        struct tail tail = tail_into(cpu, &job.operands->out[i]);
        tail_apply_to_sum(cpu, &tail, (struct partials){ job.sums + i * stride, 2 * stride, job.tasks },
                          job.first.width);
    }
}
