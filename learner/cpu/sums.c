/* Kernels that sum over the batch. */
#include <string.h>

#include "cpu/cpu.h"
#include "cpu/tail.h"
#include "ops/clip.h"

struct job {
    const struct simd *simd;
    const struct operands *operands;
    int64_t rows, width;
    struct partials partials;
};

static struct job plan_rows(const struct cpu *cpu, const struct call *call)
{
    const struct operands *o = &call->stages[0];
    int64_t width = tensor_count(&o->out[0]), rows = tensor_count(&o->in[0]) / width;
    struct partials partials = { call->workspace, odd_lines(width), cpu_tasks_to_stream(cpu, &o->in[0], rows) };
    return (struct job){ cpu->simd, o, rows, width, partials };
}

static void rows_share(const void *context, int task, struct range rows)
{
    const struct job *job = context;
    float *sums = memset(job->partials.first + task * job->partials.stride, 0, job->width * sizeof *sums);
    job->simd->add_rows(sums, floats_at(&job->operands->in[0], rows.first * job->width), job->width, range_length(rows),
                        job->width);
}

size_t cpu_sum_rows_workspace(const struct device *device, const struct call *call)
{
    struct partials partials = plan_rows(cpu_of(device), call).partials;
    return partials.count * partials.stride * sizeof(float);
}

void cpu_sum_rows(struct device *device, const struct call *call)
{
    const struct cpu *cpu = cpu_of(device);
    struct job job = plan_rows(cpu, call);
    struct tail tail = tail_of(cpu, call, 1);
    cpu_share(cpu, job.partials.count, job.rows, 1, rows_share, &job);
    tail_apply_to_sum(cpu, &tail, job.partials, job.width);
}

/* A task owns some rows of the table, and looks through all the ids for them. */
static void table_share(const void *context, int task, struct range rows)
{
    (void)task;
    const struct job *job = context;
    const struct operands *o = job->operands;
    const int32_t *ids = o->in[1].data;
    memset(floats_at(&o->out[0], rows.first * job->width), 0, range_length(rows) * job->width * sizeof(float));
    for (int64_t i = 0; i < job->rows; i++)
        if (ids[i] >= rows.first && ids[i] < rows.end) {
            float *sums = floats_at(&o->out[0], ids[i] * job->width);
            job->simd->map[MAP_ADD](sums, sums, floats_at(&o->in[0], i * job->width), job->width);
        }
}

void cpu_embedding_gradient(struct device *device, const struct call *call)
{
    const struct cpu *cpu = cpu_of(device);
    const struct operands *o = &call->stages[0];
    const int64_t *dims = o->out[0].shape.dims;
    struct job job = { cpu->simd, o, .rows = tensor_count(&o->in[1]), .width = dims[1] };
    int tasks = cpu_tasks(cpu, (double)(job.rows + dims[0]) * (double)job.width * WORK_PER_ELEMENT, dims[0]);
    cpu_share(cpu, tasks, dims[0], 1, table_share, &job);
}

struct squares_job {
    const struct simd *simd;
    const float *x;
    double *sums; /* for each task */
};

static void squares_share(const void *context, int task, struct range share)
{
    const struct squares_job *job = context;
    job->sums[task] = job->simd->sum_squares(job->x + share.first, range_length(share));
}

void cpu_squares(struct device *device, const struct call *call)
{
    const struct cpu *cpu = cpu_of(device);
    const struct operands *o = &call->stages[0];
    int64_t count = tensor_count(&o->in[0]);
    int tasks = cpu_tasks_to_stream(cpu, &o->in[0], count);
    double sums[CPU_THREADS_MAX], total = 0;
    cpu_share(cpu, tasks, count, FLOATS_PER_LINE, squares_share,
              &(struct squares_job){ cpu->simd, o->in[0].data, sums });
    for (int task = 0; task < tasks; task++)
        total += sums[task];
    *floats_at(&o->out[0], ((const struct squares_attributes *)o->attributes)->place) = (float)total;
}
