/* Direct convolution. An image's sums stay in the task's cache until bias, pooling and ReLU have been applied. */
#include <string.h>

#include "cpu/canvas.h"
#include "ops/max_pool.h"

struct job {
    const struct simd *simd;
    const struct call *call;
    struct canvas canvas;
    int tasks;
    float *weights; /* packed */
    int64_t *windows, *outputs;
    char *scratch;
    size_t task_bytes, bytes;
};

struct scratch {
    float *image, *sums;
};

static struct scratch carve_scratch(const struct canvas *canvas, struct carver *carver)
{
    struct scratch scratch;
    scratch.image = CARVE(carver, canvas->floats, float);
    scratch.sums = CARVE(carver, canvas->pixels * canvas->filter_stride, float);
    return scratch;
}

static struct job plan(const struct cpu *cpu, const struct call *call)
{
    const struct operands *conv = &call->stages[0];
    struct job job = { .simd = cpu->simd, .call = call };
    job.canvas = canvas_of(cpu->simd, conv_sizes(conv->attributes, &conv->in[0], &conv->in[1]));
    job.tasks = canvas_tasks(cpu, &job.canvas);

    struct carver one_task = { 0 }, all = { call->workspace, 0 };
    carve_scratch(&job.canvas, &one_task);
    job.task_bytes = one_task.used;
    job.weights = CARVE(&all, job.canvas.taps * job.canvas.filter_stride, float);
    job.windows = CARVE(&all, canvas_list_length(job.canvas.pixels), int64_t);
    job.outputs = CARVE(&all, canvas_list_length(job.canvas.pixels), int64_t);
    job.scratch = CARVE(&all, job.tasks * job.task_bytes, char);
    job.bytes = all.used;
    return job;
}

/* The rows of the window in which some of these pixels see more than padding. */
static struct range rows_that_matter(const struct conv_sizes *n, int64_t first_pixel, int64_t last_pixel)
{
    int64_t top = first_pixel / n->out_width * n->stride, bottom = last_pixel / n->out_width * n->stride;
    return (struct range){ MAX(n->padding - bottom, 0), MIN(n->padding + n->height - top, n->size) };
}

static void multiply_panel(const struct job *job, const struct scratch *scratch, int64_t filter)
{
    const struct canvas *canvas = &job->canvas;
    int64_t width = MIN(job->simd->lanes * job->simd->tile_vectors, canvas->filter_stride - filter);
    struct tile tile = {
        .run_length = canvas->run,
        .run_stride = canvas->row_stride,
        .step = 1,
        .b_stride = width,
        .c = scratch->sums + filter,
        .vectors = (int)(width / job->simd->lanes),
    };
    for (int64_t pixel = 0; pixel < canvas->pixels; pixel += TILE_ROWS) {
        tile.rows = (int)MIN(TILE_ROWS, canvas->pixels - pixel);
        struct range rows = rows_that_matter(&canvas->n, pixel, pixel + tile.rows - 1);
        tile.a = scratch->image + rows.first * canvas->row_stride;
        tile.a_rows = job->windows + pixel;
        tile.runs = rows.end - rows.first;
        tile.b = job->weights + filter * canvas->taps + rows.first * canvas->run * width;
        tile.c_rows = job->outputs + pixel;
        job->simd->tile(&tile);
    }
}

static void store_pixels(const struct job *job, const float *sums, int64_t image, bool relu)
{
    const struct canvas *canvas = &job->canvas;
    const float *bias = job->call->stages[0].in[2].data;
    int64_t filters = canvas->n.filters;
    float *y = (float *)call_last(job->call)->out[0].data + image * canvas->pixels * filters;
    for (int64_t pixel = 0; pixel < canvas->pixels; pixel++)
        job->simd->add(y + pixel * filters, sums + pixel * canvas->filter_stride, bias, relu, filters);
}

static void store_pooled(const struct job *job, const struct operands *pool, const float *sums, int64_t image,
                         bool relu)
{
    const struct canvas *canvas = &job->canvas;
    const int64_t *dims = pool->out[1].shape.dims;
    struct pool_window window = {
        .size = ((const struct max_pool_attributes *)pool->attributes)->size,
        .channels = canvas->n.filters,
        .row_stride = canvas->n.out_width * canvas->filter_stride,
        .pixel_stride = canvas->filter_stride,
        .bias = job->call->stages[0].in[2].data,
        .relu = relu,
    };
    float *y = call_last(job->call)->out[0].data;
    int32_t *winners = pool->out[1].data;
    for (int64_t line = 0; line < dims[1]; line++) {
        int64_t at = (image * dims[1] + line) * dims[2] * dims[3];
        job->simd->pool(y + at, winners + at, sums + line * window.size * window.row_stride, &window, dims[2]);
    }
}

static void convolve_share(const void *context, int task, int tasks)
{
    const struct job *job = context;
    const struct canvas *canvas = &job->canvas;
    const struct operands *pool = call_stage(job->call, "max_pool");
    bool relu = call_stage(job->call, "relu") != NULL;
    struct scratch scratch = carve_scratch(canvas, CARVER(job->scratch + task * job->task_bytes));
    memset(scratch.image, 0, canvas->floats * sizeof(float));

    struct range images = range_share(canvas->n.images, 1, task, tasks);
    for (int64_t image = images.first; image < images.end; image++) {
        canvas_put(canvas, scratch.image, job->call->stages[0].in[0].data, image);
        for (int64_t filter = 0; filter < canvas->n.filters; filter += job->simd->lanes * job->simd->tile_vectors)
            multiply_panel(job, &scratch, filter);
        if (pool)
            store_pooled(job, pool, scratch.sums, image, relu);
        else
            store_pixels(job, scratch.sums, image, relu);
    }
}

size_t cpu_conv_workspace(const struct device *device, const struct call *call)
{
    return plan(cpu_of(device), call).bytes;
}

void cpu_conv(struct device *device, const struct call *call)
{
    const struct cpu *cpu = cpu_of(device);
    struct job job = plan(cpu, call);
    struct matrix weights = { call->stages[0].in[1].data, job.canvas.n.filters, 1 };
    cpu->simd->pack(job.weights, weights, job.canvas.taps, job.canvas.n.filters);
    canvas_list_pixels(&job.canvas, job.windows, job.outputs);
    pool_run(cpu->pool, job.tasks, convolve_share, &job);
}
