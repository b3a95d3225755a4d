#include "cpu/batch_norm.h"

#include <math.h>
#include <string.h>

#include "ops/batch_norm.h"

enum { LINE_FLOATS = 512 };

static struct norm plan(const struct cpu *cpu, const struct tensor *x, void *workspace)
{
    struct norm norm = { cpu->simd, x->data, .channels = shape_last(&x->shape), .count = tensor_count(x) };
    int64_t rows = norm.count / norm.channels;
    norm.line = MIN(divide_up(LINE_FLOATS, norm.channels), rows) * norm.channels;
    norm.tasks = cpu_tasks_to_stream(cpu, x, rows);
    struct carver carver = { workspace, 0 };
    norm.affine.mean = CARVE(&carver, norm.line, float);
    norm.affine.slope = CARVE(&carver, norm.line, float);
    norm.affine.offset = CARVE(&carver, norm.line, float);
    norm.affine.gain = CARVE(&carver, norm.line, float);
    norm.sums = CARVE(&carver, 2 * norm.tasks * odd_lines(norm.line), float);
    norm.bytes = carver.used;
    return norm;
}

size_t norm_workspace(const struct cpu *cpu, const struct tensor *x)
{
    return plan(cpu, x, NULL).bytes;
}

size_t cpu_batch_norm_workspace(const struct device *device, const struct call *call)
{
    return norm_workspace(cpu_of(device), &call->stages[0].in[0]);
}

static float *sums_of(const struct norm *norm, int task, int which)
{
    return norm->sums + (2 * task + which) * odd_lines(norm->line);
}

static void sum_share(const void *context, int task, struct range share)
{
    const struct norm *norm = context;
    float *first = sums_of(norm, task, 0), *second = sums_of(norm, task, 1);
    memset(first, 0, 2 * odd_lines(norm->line) * sizeof *first);
    for (int64_t at = share.first, number = 1; at < share.end; at += norm->line, number++) {
        int64_t count = MIN(norm->line, share.end - at);
        if (norm->dy)
            norm->simd->correlate(first, second, norm->dy + at, norm->gate ? norm->gate + at : NULL, norm->x + at,
                                  norm->affine.mean, count);
        else
            norm->simd->moments(first, second, norm->x + at, number, count);
    }
}

static void sum_real_samples(const struct cpu *cpu, struct norm *norm, const struct tensor *x,
                             const struct tensor *samples)
{
    norm->real = norm->count / x->shape.dims[0] * *(const int32_t *)samples->data;
    cpu_share(cpu, norm->tasks, norm->real, norm->channels, sum_share, norm);
}

static void repeat(const struct norm *norm, float *line, int64_t channel, double value)
{
    for (int64_t i = channel; i < norm->line; i += norm->channels)
        line[i] = (float)value;
}

/* Joins what each place of each task's line knows of a channel. Gives its sum of squared deviations. */
static double join_moments(const struct norm *norm, int64_t channel, double *mean)
{
    double origin = sums_of(norm, norm->tasks - 1, 0)[channel], sum = 0, squares = 0;
    int64_t rows = norm->real / norm->channels;
    for (int task = 0; task < norm->tasks; task++) {
        int64_t count = range_length(range_share(rows, 1, task, norm->tasks)) * norm->channels;
        int64_t lines = count / norm->line, rest = count % norm->line;
        const float *means = sums_of(norm, task, 0), *deviations = sums_of(norm, task, 1);
        for (int64_t i = channel; i < norm->line; i += norm->channels) {
            double offset = means[i] - origin, weight = (double)(lines + (i < rest));
            sum += weight * offset;
            squares += deviations[i] + weight * offset * offset;
        }
    }
    *mean = origin + sum / (double)rows;
    return squares - sum * sum / (double)rows;
}

struct job {
    struct norm norm;
    struct tail tail;
};

/* From the end, which the first pass has left in the cache. */
static void apply_share(const void *context, int task, struct range share)
{
    (void)task;
    const struct job *job = context;
    const struct norm *norm = &job->norm;
    const int64_t stretch = norm->line * divide_up(32 * KIB, norm->line);
    for (int64_t end = share.end; end > share.first; end -= stretch)
        for (int64_t at = MAX(end - stretch, share.first); at < end; at += norm->line) {
            int64_t count = MIN(norm->line, end - at);
            if (norm->dy)
                norm_input_gradient(norm, job->tail.out + at, (struct range){ at, at + count });
            else
                norm->simd->affine(job->tail.out + at, norm->x + at, NULL, NULL, &norm->affine, count);
            tail_apply(&job->tail, at, job->tail.out + at, count);
        }
}

static void apply(const struct cpu *cpu, const struct call *call, const struct norm *norm, int first_of_tail)
{
    struct job job = { *norm, tail_of(cpu, call, first_of_tail) };
    cpu_share(cpu, norm->tasks, norm->count, norm->channels, apply_share, &job);
}

/* Gives the factor that normalises. */
static float set_channel(const struct norm *norm, const struct operands *o, int64_t c, double mean, double variance)
{
    double scale = 1 / sqrt(variance + ((const struct batch_norm_attributes *)o->attributes)->epsilon);
    double slope = scale * *floats_at(&o->in[1], c), rounding = (float)mean - mean;
    repeat(norm, norm->affine.mean, c, mean);
    repeat(norm, norm->affine.slope, c, slope);
    repeat(norm, norm->affine.offset, c, *floats_at(&o->in[2], c) + rounding * slope);
    return (float)scale;
}

void cpu_batch_norm(struct device *device, const struct call *call)
{
    const struct cpu *cpu = cpu_of(device);
    const struct operands *o = &call->stages[0];
    struct norm norm = plan(cpu, &o->in[0], carver_base(call->workspace));
    sum_real_samples(cpu, &norm, &o->in[0], &o->in[3]);

    float *statistics = o->out[1].data, *running_mean = o->out[2].data, *running_var = o->out[3].data;
    float momentum = ((const struct batch_norm_attributes *)o->attributes)->momentum;
    int64_t rows = norm.real / norm.channels;
    for (int64_t c = 0; c < norm.channels; c++) {
        double mean, squares = join_moments(&norm, c, &mean);
        statistics[c] = (float)mean;
        statistics[norm.channels + c] = set_channel(&norm, o, c, mean, squares / (double)rows);
        running_mean[c] += momentum * (mean - running_mean[c]);
        running_var[c] += momentum * (squares / (double)MAX(rows - 1, 1) - running_var[c]);
    }
    apply(cpu, call, &norm, 1);
}

void cpu_batch_norm_frozen(struct device *device, const struct call *call)
{
    const struct operands *o = &call->stages[0];
    struct norm norm = plan(cpu_of(device), &o->in[0], carver_base(call->workspace));
    for (int64_t c = 0; c < norm.channels; c++)
        set_channel(&norm, o, c, *floats_at(&o->in[3], c), *floats_at(&o->in[4], c));
    apply(cpu_of(device), call, &norm, 1);
}

static double join_sums(const struct norm *norm, int which, int64_t channel)
{
    double sum = 0;
    for (int task = 0; task < norm->tasks; task++) {
        const float *line = sums_of(norm, task, which);
        for (int64_t i = channel; i < norm->line; i += norm->channels)
            sum += line[i];
    }
    return sum;
}

struct norm norm_derive(const struct cpu *cpu, const struct call *call, void *workspace)
{
    const struct operands *o = call_stage(call, "batch_norm_gradient"), *relu = call_stage(call, "relu_gradient");
    const float *weight = o->in[2].data, *statistics = o->in[3].data;
    struct norm norm = plan(cpu, &o->in[1], carver_base(workspace));
    norm.dy = call->stages[0].in[0].data;
    norm.gate = relu ? relu->in[1].data : NULL;
    for (int64_t c = 0; c < norm.channels; c++)
        repeat(&norm, norm.affine.mean, c, statistics[c]);
    sum_real_samples(cpu, &norm, &o->in[1], &o->in[4]);

    double share = (double)norm.channels / (double)norm.real;
    for (int64_t c = 0; c < norm.channels; c++) {
        double scale = statistics[norm.channels + c], gain = weight[c] * scale;
        double sum = join_sums(&norm, 0, c), moment = join_sums(&norm, 1, c) * scale;
        *floats_at(&o->out[1], c) = (float)moment;
        *floats_at(&o->out[2], c) = (float)sum;
        repeat(&norm, norm.affine.gain, c, gain);
        repeat(&norm, norm.affine.slope, c, -gain * scale * moment * share);
        repeat(&norm, norm.affine.offset, c, -gain * sum * share);
    }
    return norm;
}

void norm_input_gradient(const struct norm *norm, float *to, struct range elements)
{
    int64_t end = MAX(MIN(elements.end, norm->real), elements.first);
    for (int64_t at = elements.first; at < end; at += norm->line)
        norm->simd->affine(to + (at - elements.first), norm->x + at, norm->dy + at, norm->gate ? norm->gate + at : NULL,
                           &norm->affine, MIN(norm->line, end - at));
    memset(to + (end - elements.first), 0, (elements.end - end) * sizeof *to);
}

void cpu_batch_norm_gradient(struct device *device, const struct call *call)
{
    struct norm norm = norm_derive(cpu_of(device), call, call->workspace);
    apply(cpu_of(device), call, &norm, call->n_stages);
}
