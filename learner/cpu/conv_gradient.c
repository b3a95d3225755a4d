#include "cpu/conv_gradient.h"

#include <string.h>

#include "ops/max_pool.h"

/* With fewer vectors in a row of the window, too few sums are in flight to keep the multipliers busy. */
enum { SPARSE_VECTORS_MIN = 3 };

static bool wants_dx(const struct conv_job *job)
{
    return job->conv->n_out > 2;
}

static void find_gradient(struct conv_job *job, const struct call *call)
{
    const struct operands *relu = call_stage(call, "relu_gradient"), *pool = call_stage(call, "max_pool_gradient");
    const struct tensor *dy = &call->stages[0].in[0];
    job->dy = dy->data;
    job->dy_height = dy->shape.dims[1];
    job->dy_width = dy->shape.dims[2];
    job->gate = relu ? relu->in[1].data : NULL;
    job->winners = pool ? pool->in[1].data : NULL;
    job->pool = pool ? ((const struct max_pool_attributes *)pool->attributes)->size : 1;
}

static void choose_method(struct conv_job *job)
{
    const struct canvas *canvas = &job->canvas;
    int64_t size = canvas->n.size, by_filter = size * job->run_stride;
    bool offsets_fit = MAX(canvas->floats, by_filter * canvas->n.filters) <= INT32_MAX;
    if (job->pool > 1 && job->run_stride >= SPARSE_VECTORS_MIN * job->simd->lanes && offsets_fit) {
        job->method = &conv_by_winners;
        job->dw = (struct conv_layout){ job->run_stride, 1, by_filter, by_filter * canvas->n.filters };
    } else {
        int64_t by_row = canvas->run * canvas->filter_stride;
        job->method = &conv_by_tiles;
        job->dw = (struct conv_layout){ by_row, canvas->filter_stride, 1, by_row * size };
    }
}

static struct conv_scratch carve_scratch(const struct conv_job *job, struct carver *carver)
{
    struct conv_scratch scratch;
    scratch.x = CARVE(carver, job->canvas.floats, float);
    scratch.dw = CARVE(carver, job->dw.floats, float);
    scratch.db = CARVE(carver, job->canvas.n.filters, float);
    scratch.dx = wants_dx(job) ? CARVE(carver, job->canvas.floats, float) : NULL;
    scratch.method = carve_bytes(carver, 0);
    return scratch;
}

static struct conv_job plan(const struct cpu *cpu, const struct call *call)
{
    const struct operands *conv = call_last(call);
    struct conv_job job = { .simd = cpu->simd, .conv = conv };
    job.canvas = canvas_of(cpu->simd, conv_sizes(conv->attributes, &conv->in[1], &conv->in[2]));
    job.run_stride = round_up(job.canvas.run, cpu->simd->lanes);
    job.tasks = canvas_tasks(cpu, &job.canvas);
    find_gradient(&job, call);
    choose_method(&job);

    struct carver one_task = { 0 }, all = { call->workspace, 0 };
    carve_scratch(&job, &one_task);
    job.method->prepare(&job, &one_task);
    job.task_bytes = one_task.used;
    job.weights = CARVE(&all, wants_dx(&job) ? job.canvas.n.filters * job.canvas.n.size * job.run_stride : 0, float);
    job.windows = CARVE(&all, canvas_list_length(job.canvas.pixels), int64_t);
    job.outputs = CARVE(&all, canvas_list_length(job.canvas.pixels), int64_t);
    job.scratch = CARVE(&all, job.tasks * job.task_bytes, char);
    job.bytes = all.used;
    return job;
}

static void transpose_share(const void *context, int task, int tasks)
{
    const struct conv_job *job = context;
    const struct canvas *canvas = &job->canvas;
    const float *w = job->conv->in[2].data;
    struct range filters = range_share(canvas->n.filters, 1, task, tasks);
    for (int64_t row = 0; row < canvas->n.size; row++)
        for (int64_t filter = filters.first; filter < filters.end; filter++) {
            float *to = job->weights + (filter * canvas->n.size + row) * job->run_stride;
            for (int64_t i = 0; i < job->run_stride; i++)
                to[i] = i < canvas->run ? w[(row * canvas->run + i) * canvas->n.filters + filter] : 0;
        }
}

static void derive_share(const void *context, int task, int tasks)
{
    const struct conv_job *job = context;
    const struct canvas *canvas = &job->canvas;
    struct carver carver = *CARVER(job->scratch + task * job->task_bytes);
    struct conv_scratch scratch = carve_scratch(job, &carver);
    memset(carver.base, 0, carver.used);
    job->method->prepare(job, &carver);

    struct range images = range_share(canvas->n.images, 1, task, tasks);
    for (int64_t image = images.first; image < images.end; image++) {
        canvas_put(canvas, scratch.x, job->conv->in[1].data, image);
        job->method->add_image(job, &scratch, image);
        if (scratch.dx) {
            canvas_take(canvas, job->conv->out[2].data, image, scratch.dx);
            memset(scratch.dx, 0, canvas->floats * sizeof(float));
        }
    }
}

/* Sums one element of every task's scratch, always in the same order. */
static float sum_over_tasks(const struct conv_job *job, const float *in_first)
{
    float sum = 0;
    for (int task = 0; task < job->tasks; task++)
        sum += in_first[task * (job->task_bytes / sizeof(float))];
    return sum;
}

static void sum_share(const void *context, int task, int tasks)
{
    const struct conv_job *job = context;
    const struct canvas *canvas = &job->canvas;
    struct conv_scratch first = carve_scratch(job, CARVER(job->scratch));
    float *dw = job->conv->out[0].data, *db = job->conv->out[1].data;
    struct range taps = range_share(canvas->taps, 1, task, tasks);
    for (int64_t tap = taps.first; tap < taps.end; tap++) {
        const float *from = first.dw + tap / canvas->run * job->dw.row + tap % canvas->run * job->dw.tap;
        for (int64_t filter = 0; filter < canvas->n.filters; filter++)
            dw[tap * canvas->n.filters + filter] = sum_over_tasks(job, from + filter * job->dw.filter);
    }
    for (int64_t filter = 0; task == 0 && filter < canvas->n.filters; filter++)
        db[filter] = sum_over_tasks(job, first.db + filter);
}

size_t cpu_conv_gradient_workspace(const struct device *device, const struct call *call)
{
    return plan(cpu_of(device), call).bytes;
}

void cpu_conv_gradient(struct device *device, const struct call *call)
{
    const struct cpu *cpu = cpu_of(device);
    struct conv_job job = plan(cpu, call);
    canvas_list_pixels(&job.canvas, job.windows, job.outputs);
    if (wants_dx(&job))
        pool_run(cpu->pool, job.tasks, transpose_share, &job);
    pool_run(cpu->pool, job.tasks, derive_share, &job);
    pool_run(cpu->pool, job.tasks, sum_share, &job);
}
