#include "ops/softmax.h"

#include <string.h>

#include "cpu/general.h"

struct job {
    const struct simd *simd;
    const struct operands *operands;
    int64_t width;
    float scale;
};

static void forward_share(const void *context, int task, struct range rows)
{
    (void)task;
    const struct job *job = context;
    const struct operands *o = job->operands;
    for (struct range strip = { .end = rows.first }; range_next(&strip, rows.end, SOFTMAX_ROWS_MAX);) {
        int64_t at = strip.first * job->width;
        job->simd->softmax(&(struct softmax){ floats_at(&o->in[0], at), floats_at(&o->out[0], at), job->width,
                                              job->width, (int)range_length(strip), job->width, .scale = job->scale });
    }
}

static void gradient_share(const void *context, int task, struct range rows)
{
    (void)task;
    const struct job *job = context;
    const struct operands *o = job->operands;
    for (int64_t at = rows.first * job->width; at < rows.end * job->width; at += job->width) {
        float *dx = memcpy(floats_at(&o->out[0], at), floats_at(&o->in[0], at), job->width * sizeof *dx);
        job->simd->softmax_gradient(dx, floats_at(&o->in[1], at), job->scale, job->width);
    }
}

static void share_rows(const struct cpu *cpu, const struct operands *o, share_task *task)
{
    const struct softmax_attributes *attributes = o->attributes;
    struct job job = { cpu->simd, o, shape_last(&o->out[0].shape), attributes->scale };
    int64_t rows = tensor_count(&o->out[0]) / job.width;
    cpu_share(cpu, cpu_tasks_to_stream(cpu, &o->out[0], rows), rows, 1, task, &job);
}

void cpu_softmax(struct device *device, const struct call *call)
{
    share_rows(cpu_of(device), &call->stages[0], forward_share);
}

void cpu_softmax_gradient(struct device *device, const struct call *call)
{
    share_rows(cpu_of(device), &call->stages[0], gradient_share);
}
