/* Kernels that stream over their operands once. */
#include "cpu/kernels.h"
#include "ops/dropout.h"
#include "ops/gather.h"

typedef void span_kernel(const struct simd *simd, const struct operands *operands, int64_t first, int64_t count);

struct job {
    const struct simd *simd;
    const struct operands *operands;
    span_kernel *span;
    int64_t unit;
};

static void run_share(const void *context, int task, int tasks)
{
    const struct job *job = context;
    struct range share = range_share(tensor_count(&job->operands->out[0]), job->unit, task, tasks);
    job->span(job->simd, job->operands, share.first, share.end - share.first);
}

/* Cuts out[0] into a span for each task, at multiples of `unit`. */
static void run_spans(struct device *device, const struct call *call, span_kernel *span, int64_t unit)
{
    const struct cpu *cpu = cpu_of(device);
    struct job job = { cpu->simd, &call->stages[0], span, unit };
    int64_t count = tensor_count(&job.operands->out[0]);
    pool_run(cpu->pool, cpu_tasks(cpu, (double)count * WORK_PER_ELEMENT, divide_up(count, unit)), run_share, &job);
}

static float *floats(const struct tensor *tensor, int64_t first)
{
    return (float *)tensor->data + first;
}

static void add_span(const struct simd *simd, const struct operands *o, int64_t first, int64_t count)
{
    simd->add(floats(&o->out[0], first), floats(&o->in[0], first), floats(&o->in[1], first), false, count);
}

void cpu_add(struct device *device, const struct call *call)
{
    run_spans(device, call, add_span, SIMD_LANES_MAX);
}

static void relu_span(const struct simd *simd, const struct operands *o, int64_t first, int64_t count)
{
    simd->add(floats(&o->out[0], first), floats(&o->in[0], first), NULL, true, count);
}

void cpu_relu(struct device *device, const struct call *call)
{
    run_spans(device, call, relu_span, SIMD_LANES_MAX);
}

static void relu_gradient_span(const struct simd *simd, const struct operands *o, int64_t first, int64_t count)
{
    simd->gate(floats(&o->out[0], first), floats(&o->in[0], first), floats(&o->in[1], first), count);
}

void cpu_relu_gradient(struct device *device, const struct call *call)
{
    run_spans(device, call, relu_gradient_span, SIMD_LANES_MAX);
}

static void dropout_span(const struct simd *simd, const struct operands *o, int64_t first, int64_t count)
{
    const struct dropout_attributes *dropout = o->attributes;
    simd->dropout(floats(&o->out[0], first), floats(&o->in[0], first), (uint32_t)first,
                  dropout_step_key(dropout, *(const int64_t *)o->in[1].data), dropout->threshold, dropout->scale,
                  count);
}

void cpu_dropout(struct device *device, const struct call *call)
{
    run_spans(device, call, dropout_span, SIMD_LANES_MAX);
}

static int64_t sample_length(const struct operands *gather)
{
    return tensor_count(&gather->out[0]) / tensor_count(&gather->in[1]);
}

static void gather_span(const struct simd *simd, const struct operands *o, int64_t first, int64_t count)
{
    enum { ROWS_AHEAD = 4, BYTES_AHEAD_MAX = 1024 }; /* the rows are far apart, where no hardware would look for them */
    const uint8_t *table = o->in[0].data;
    const int32_t *rows = o->in[1].data;
    int64_t length = sample_length(o), end = (first + count) / length;
    for (int64_t i = first / length; i < end; i++) {
        const uint8_t *ahead = table + MAX(rows[MIN(i + ROWS_AHEAD, end - 1)], 0) * length;
        for (int64_t at = 0; at < MIN(length, BYTES_AHEAD_MAX); at += TENSOR_ALIGNMENT)
            __builtin_prefetch(ahead + at);
        simd->scale_bytes(floats(&o->out[0], i * length), table + MAX(rows[i], 0) * length,
                          rows[i] < 0 ? 0 : GATHER_PIXEL_SCALE, length);
    }
}

void cpu_gather_pixels(struct device *device, const struct call *call)
{
    run_spans(device, call, gather_span, sample_length(&call->stages[0]));
}
