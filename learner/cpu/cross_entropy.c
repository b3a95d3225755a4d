#include <math.h>
#include <string.h>

#include "cpu/cpu.h"
#include "cpu/kernels.h"

struct job {
    const struct simd *simd;
    const int32_t *labels;
    int64_t rows, classes, labelled;
    const float *from;
    float *to;
    double *losses; /* for each task */
    float share;    /* of the loss's gradient, for each label */
};

static struct job plan(const struct cpu *cpu, const struct tensor *from, const struct tensor *labels, float *to)
{
    struct job job = { cpu->simd,          labels->data, tensor_count(labels), shape_last(&from->shape),
                       .from = from->data, .to = to };
    for (int64_t row = 0; row < job.rows; row++)
        job.labelled += job.labels[row] >= 0;
    job.labelled = MAX(job.labelled, 1);
    return job;
}

static void loss_share(const void *context, int task, struct range rows)
{
    const struct job *job = context;
    double total = 0;
    for (struct range some = { .end = rows.first }; range_next(&some, rows.end, SOFTMAX_ROWS_MAX);) {
        int64_t at = some.first * job->classes;
        struct softmax softmax = { job->from + at,          job->to + at, job->classes, job->classes,
                                   (int)range_length(some), job->classes, .scale = 1 };
        job->simd->softmax(&softmax);
        for (int i = 0; i < softmax.rows; i++, at += job->classes) {
            int32_t label = job->labels[some.first + i];
            total += label < 0 ? 0 : (double)logf(softmax.sums[i]) + (softmax.highest[i] - job->from[at + label]);
        }
    }
    job->losses[task] = total;
}

void cpu_cross_entropy(struct device *device, const struct call *call)
{
    const struct cpu *cpu = cpu_of(device);
    const struct operands *o = &call->stages[0];
    struct job job = plan(cpu, &o->in[0], &o->in[1], o->out[1].data);
    double losses[CPU_THREADS_MAX], total = 0;
    int tasks = cpu_tasks_to_stream(cpu, &o->in[0], job.rows);
    job.losses = losses;
    cpu_share(cpu, tasks, job.rows, 1, loss_share, &job);
    for (int task = 0; task < tasks; task++)
        total += losses[task];
    *floats_at(&o->out[0], 0) = (float)(total / (double)job.labelled);
}

static void gradient_share(const void *context, int task, struct range rows)
{
    (void)task;
    const struct job *job = context;
    int64_t at = rows.first * job->classes;
    job->simd->scale(job->to + at, job->from + at, job->share, range_length(rows) * job->classes);
    for (int64_t row = rows.first; row < rows.end; row++, at += job->classes)
        if (job->labels[row] < 0)
            memset(job->to + at, 0, job->classes * sizeof(float));
        else
            job->to[at + job->labels[row]] = (job->from[at + job->labels[row]] - 1) * job->share;
}

void cpu_cross_entropy_gradient(struct device *device, const struct call *call)
{
    const struct cpu *cpu = cpu_of(device);
    const struct operands *o = &call->stages[0];
    struct job job = plan(cpu, &o->in[1], &o->in[2], o->out[0].data);
    job.share = *floats_at(&o->in[0], 0) / (float)job.labelled;
    cpu_share(cpu, cpu_tasks_to_stream(cpu, &o->in[1], job.rows), job.rows, 1, gradient_share, &job);
}
