/* Direct convolution, or Winograd's for a wide window whose weight is frozen. The sums are still in the task's cache
 * when pooling and the tail are applied. */
#include <string.h>

#include "cpu/canvas.h"
#include "cpu/frozen.h"
#include "cpu/tail.h"
#include "cpu/winograd.h"
#include "ops/max_pool.h"

/* With fewer taps, it costs more to ask which rows of the window matter than to multiply the padding. */
enum { TAPS_WORTH_SKIPPING = 256 };

struct job {
    const struct simd *simd;
    const struct operands *conv, *pool;
    struct canvas canvas;
    struct tail tail;
    int tasks;
    float *weights; /* packed, a group after the other */
    int64_t group_floats;
    float *images, *sums; /* for each task; the sums only before pooling */
    int64_t images_stride, sums_stride;
    struct winograd winograd; /* its `simd` is NULL unless it is used, and then `images` is its scratch */
};

static struct job plan(const struct cpu *cpu, const struct call *call, struct carver *carver)
{
    const struct operands *conv = &call->stages[0];
    struct conv_sizes n = conv_sizes(conv->attributes, &conv->in[0], &conv->in[1]);
    struct job job = { cpu->simd, conv, call_stage(call, "max_pool"), .tasks = conv_tasks(cpu, &n) };
    job.canvas = canvas_new(carver, &n, divide_up(n.images, job.tasks));
    job.group_floats = job.canvas.depthwise ? 0 : simd_panels_floats(cpu->simd, job.canvas.taps, job.canvas.filters);
    job.weights = CARVE(carver, n.groups * job.group_floats, float);
    job.images_stride = odd_lines(job.canvas.floats);
    if (cpu_is_frozen(cpu, call) && winograd_suits_wide(&n)) {
        job.winograd = winograd_new(cpu->simd, NULL, &n);
        job.images_stride = (WINOGRAD_PLANES + 1) * job.winograd.plane_floats;
    }
    job.images = CARVE(carver, job.tasks * job.images_stride, float);
    job.sums_stride = job.pool ? odd_lines(job.canvas.stack * job.canvas.pixels * n.filters) : 0;
    job.sums = CARVE(carver, job.tasks * job.sums_stride, float);
    return job;
}

static struct panels weights_of(const struct job *job, int64_t group)
{
    return simd_panels(job->simd, job->weights + group * job->group_floats, job->canvas.taps, job->canvas.filters);
}

/* The taps in those rows of the window where some of these pixels see more than padding. */
static struct range taps_that_matter(const struct canvas *canvas, struct range pixels)
{
    const struct conv_sizes *n = &canvas->n;
    int64_t first = pixels.first % canvas->pixels, last = first + range_length(pixels) - 1;
    if (last >= canvas->pixels)
        return (struct range){ 0, canvas->taps };
    int64_t top = first / n->out_width * n->stride, bottom = last / n->out_width * n->stride;
    int64_t in_row = canvas->taps / n->size;
    return (struct range){ MAX(n->padding - bottom, 0) * in_row, MIN(n->padding + n->height - top, n->size) * in_row };
}

static void multiply_group(const struct job *job, struct product all, int64_t group, struct range band)
{
    const struct canvas *canvas = &job->canvas;
    bool skips = canvas->n.padding > 0 && canvas->taps >= TAPS_WORTH_SKIPPING;
    const struct panels weights = weights_of(job, group);
    all.a += group * (canvas->n.channels / canvas->n.groups);
    for (int64_t filter = 0; filter < canvas->filters; filter += weights.width)
        for (struct range strip = { .end = band.first };
             range_next(&strip, band.end, skips ? job->simd->tile_rows : CANVAS_BAND * 2);) {
            struct range taps = skips ? taps_that_matter(canvas, strip) : (struct range){ 0, canvas->taps };
            int64_t column = group * canvas->filters + filter;
            struct product part = all;
            part.rows = range_length(strip);
            part.columns = MIN(weights.width, canvas->filters - filter);
            part.depth = range_length(taps);
            part.a_rows.list = canvas->windows + strip.first;
            part.a_steps.list += taps.first;
            part.b = weights;
            part.b.data += filter * canvas->taps + taps.first * weights.row_stride;
            part.c += (strip.first - band.first) * canvas->n.filters + column;
            part.bias = all.bias ? all.bias + column : NULL;
            job->simd->multiply(&part);
        }
}

static void multiply_band(const struct job *job, float *to, const float *x, struct range band, struct ahead *ahead)
{
    const struct canvas *canvas = &job->canvas;
    struct product all = {
        .rows = range_length(band),
        .columns = canvas->n.filters,
        .depth = canvas->taps,
        .a = x,
        .a_rows.list = canvas->windows + band.first,
        .a_steps.list = canvas->places,
        .b = { job->conv->in[1].data, .row_stride = canvas->n.filters },
        .c = to,
        .c_rows = { canvas->n.filters },
        .bias = job->pool ? NULL : job->conv->in[2].data,
        .ahead = ahead,
    };
    if (canvas->depthwise)
        job->simd->multiply_lanewise(&all);
    else
        for (int64_t group = 0; group < canvas->n.groups; group++)
            multiply_group(job, all, group, band);
}

static void store_pooled(const struct job *job, const float *sums, int64_t image)
{
    const struct conv_sizes *n = &job->canvas.n;
    const int64_t *dims = job->pool->out[1].shape.dims, length = dims[2] * dims[3], first = image * dims[1] * length;
    struct pool_window window = {
        .size = ((const struct max_pool_attributes *)job->pool->attributes)->size,
        .channels = n->filters,
        .row_stride = n->out_width * n->filters,
        .bias = job->conv->in[2].data,
    };
    int32_t *winners = job->pool->out[1].data;
    for (int64_t line = 0, at = first; line < dims[1]; line++, at += length)
        job->simd->pool(job->tail.out + at, winners + at, sums + line * window.size * window.row_stride, &window,
                        dims[2]);
    tail_apply(&job->tail, first, job->tail.out + first, dims[1] * length);
}

static void convolve_stack(const struct job *job, const float *x, float *sums, struct range images, struct ahead *ahead)
{
    const struct canvas *canvas = &job->canvas;
    int64_t filters = canvas->n.filters, pixels = range_length(images) * canvas->pixels;
    int64_t size = even_part(pixels, CANVAS_BAND, job->simd->tile_rows);
    for (struct range band = { 0 }; range_next(&band, pixels, size);) {
        int64_t at = (images.first * canvas->pixels + band.first) * filters;
        multiply_band(job, job->pool ? sums + band.first * filters : job->tail.out + at, x, band, ahead);
        if (!job->pool)
            tail_apply(&job->tail, at, job->tail.out + at, range_length(band) * filters);
    }
    for (int64_t i = 0; job->pool && i < range_length(images); i++)
        store_pooled(job, sums + i * canvas->pixels * filters, images.first + i);
}

static void convolve_share(const void *context, int task, struct range share)
{
    const struct job *job = context;
    const struct canvas *canvas = &job->canvas;
    float *padded = memset(job->images + task * job->images_stride, 0, canvas->floats * sizeof *padded);
    const float *x = job->conv->in[0].data;
    for (struct range images = { .end = share.first }; range_next(&images, share.end, canvas->stack);) {
        struct ahead ahead = { 0 };
        ahead_add_samples(&ahead, x, tensor_count(&job->conv->in[0]) / canvas->n.images,
                          range_after(images, share.end));
        ahead_spread(&ahead, canvas_work(canvas, job->simd, images));
        convolve_stack(job, canvas_put(canvas, padded, x, images), job->sums + task * job->sums_stride, images, &ahead);
    }
}

static void convolve_by_points(const void *context, int task, struct range share)
{
    const struct job *job = context;
    const struct conv_sizes *n = &job->canvas.n;
    const int64_t each = job->canvas.pixels * n->filters;
    for (struct range images = { .end = share.first }; range_next(&images, share.end, job->canvas.stack);) {
        float *sums = job->pool ? job->sums + task * job->sums_stride : job->tail.out + images.first * each;
        winograd_convolve(&job->winograd, job->images + task * job->images_stride, sums,
                          floats_at(&job->conv->in[0], images.first * n->height * n->width * n->channels),
                          job->pool ? NULL : job->conv->in[2].data, range_length(images), NULL);
        if (!job->pool)
            tail_apply(&job->tail, images.first * each, sums, range_length(images) * each);
        for (int64_t i = 0; job->pool && i < range_length(images); i++)
            store_pooled(job, sums + i * each, images.first + i);
    }
}

size_t cpu_conv_workspace(const struct device *device, const struct call *call)
{
    struct carver carver = { 0 };
    plan(cpu_of(device), call, &carver);
    return carver.used;
}

void cpu_conv(struct device *device, const struct call *call)
{
    const struct cpu *cpu = cpu_of(device);
    struct job job = plan(cpu, call, CARVER(call->workspace));
    const struct canvas *canvas = &job.canvas;
    job.tail = tail_of(cpu, call, job.pool ? 2 : 1);
    if (job.winograd.simd) {
        winograd_prepare(cpu, call, &job.winograd);
        cpu_share(cpu, job.tasks, canvas->n.images, 1, convolve_by_points, &job);
        return;
    }
    bool packs = !canvas->depthwise &&
                 cpu_must_pack(cpu, call, PACKED_DIRECT, canvas->n.groups * job.group_floats, &job.weights);
    for (int64_t group = 0; packs && group < canvas->n.groups; group++) {
        struct matrix weights = { floats_at(&job.conv->in[1], group * canvas->filters), canvas->n.filters, 1 };
        cpu->simd->pack(weights_of(&job, group), weights, canvas->taps, canvas->filters);
    }
    cpu_share(cpu, job.tasks, canvas->n.images, 1, convolve_share, &job);
}
