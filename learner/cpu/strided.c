/* Spreading and collecting, a row of the last axis at a time. */
#include "ops/strided.h"

#include <string.h>

#include "cpu/general.h"

struct job {
    const struct simd *simd;
    const struct strided_attributes *places;
    float *ordered, *strided;
    int64_t ordered_sample;
};

static void spread_row(float *y, const float *x, struct strided_axis row)
{
    if (row.step == 1)
        memcpy(y, x, row.count * sizeof *y);
    else
        for (int64_t i = 0; i < row.count; i++)
            y[i] = x[i * row.step];
}

/* Fills y for this axis and all that follow it, and gives where it ended. */
static float *spread_axes(const struct job *job, int axis, float *y, const float *x)
{
    const struct strided_axis *here = &job->places->axes[axis];
    int left = job->places->rank - axis;
    if (left == 0) {
        *y = *x;
        return y + 1;
    }
    if (left == 1) {
        spread_row(y, x, *here);
        return y + here->count;
    }
    if (left == 2 && here->step == 1 && here[1].step > 1) {
        job->simd->transpose(y, here[1].count, x, here[1].step, here[1].count, here->count);
        return y + here->count * here[1].count;
    }
    for (int64_t i = 0; i < here->count; i++)
        y = spread_axes(job, axis + 1, y, x + i * here->step);
    return y;
}

static void collect_row(const struct simd *simd, float *x, const float *y, struct strided_axis row)
{
    if (row.step == 1) {
        simd->map[MAP_ADD](x, x, y, row.count);
    } else if (row.step == 0) {
        double sum = 0;
        for (int64_t i = 0; i < row.count; i++)
            sum += y[i];
        *x += (float)sum;
    } else {
        for (int64_t i = 0; i < row.count; i++)
            x[i * row.step] += y[i];
    }
}

static const float *collect_axes(const struct job *job, int axis, float *x, const float *y)
{
    int left = job->places->rank - axis;
    struct strided_axis here = left > 0 ? job->places->axes[axis] : (struct strided_axis){ 1, 0 };
    if (left <= 1) {
        collect_row(job->simd, x, y, here);
        return y + here.count;
    }
    for (int64_t i = 0; i < here.count; i++)
        y = collect_axes(job, axis + 1, x + i * here.step, y);
    return y;
}

static float *strided_sample(const struct job *job, int64_t sample)
{
    return job->strided + sample * job->places->axes[0].step;
}

static void spread_share(const void *context, int task, struct range samples)
{
    (void)task;
    const struct job *job = context;
    for (int64_t i = samples.first; i < samples.end; i++)
        spread_axes(job, 1, job->ordered + i * job->ordered_sample, strided_sample(job, i) + job->places->first);
}

static void collect_share(const void *context, int task, struct range samples)
{
    (void)task;
    const struct job *job = context;
    for (int64_t i = samples.first; i < samples.end; i++) {
        float *x = memset(strided_sample(job, i), 0, job->places->axes[0].step * sizeof *x);
        collect_axes(job, 1, x + job->places->first, job->ordered + i * job->ordered_sample);
    }
}

static void run(const struct cpu *cpu, const struct strided_attributes *places, const struct tensor *ordered,
                const struct tensor *strided, int64_t pieces, share_task *task)
{
    int64_t samples = places->axes[0].count;
    struct job job = { cpu->simd, places, ordered->data, strided->data, tensor_count(ordered) / samples };
    int tasks = cpu_tasks_to_stream(cpu, tensor_count(ordered) > tensor_count(strided) ? ordered : strided, pieces);
    cpu_share(cpu, tasks, samples, 1, task, &job);
}

void cpu_spread(struct device *device, const struct call *call)
{
    const struct operands *o = &call->stages[0];
    const struct strided_attributes *places = o->attributes;
    run(cpu_of(device), places, &o->out[0], &o->in[0], places->axes[0].count, spread_share);
}

/* Samples that add to the same places take their turns on one thread. */
void cpu_collect(struct device *device, const struct call *call)
{
    const struct operands *o = &call->stages[0];
    const struct strided_attributes *places = o->attributes;
    bool shared = places->axes[0].step == 0;
    if (shared)
        memset(o->out[0].data, 0, tensor_bytes(&o->out[0]));
    run(cpu_of(device), places, &o->in[0], &o->out[0], shared ? 1 : places->axes[0].count, collect_share);
}
