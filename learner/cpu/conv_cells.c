#include "cpu/conv_cells.h"

#include <string.h>

#include "cpu/gemm.h"
#include "cpu/winograd.h"

enum { CHANNELS_MIN = 32, IMAGES_MIN = 7, PIXELS_MAX = 16 };

/* The pixels of x and of y that one cell joins. */
struct pairs {
    int64_t count, from[PIXELS_MAX], to[PIXELS_MAX];
};

/* Some pixels of every image, and the same as the rows of a matrix. */
struct rows {
    const struct simd *simd;
    float *images, *matrix;
    int64_t image_floats, width, count;
    const int64_t *pixels;
};

struct job {
    const struct cpu *cpu;
    struct conv_sizes n;
    float *inputs, *outputs; /* a cell's rows of x or dx, and of y or dy */
    void *gemm_memory;
};

static struct conv_sizes sizes_of(const struct call *call)
{
    const struct operands *forward = call_stage(call, "conv"), *o = forward ?: call_last(call);
    return conv_sizes(o->attributes, &o->in[!forward], &o->in[1 + !forward]);
}

static struct pairs pairs_of(const struct conv_sizes *n, int64_t cell)
{
    struct pairs pairs = { 0 };
    for (int64_t pixel = 0; pixel < n->out_height * n->out_width; pixel++) {
        int64_t row = pixel / n->out_width * n->stride + cell / n->size - n->padding;
        int64_t column = pixel % n->out_width * n->stride + cell % n->size - n->padding;
        if (row >= 0 && row < n->height && column >= 0 && column < n->width) {
            pairs.from[pairs.count] = row * n->width + column;
            pairs.to[pairs.count++] = pixel;
        }
    }
    return pairs;
}

bool cpu_cells_accept(const struct call *call)
{
    struct conv_sizes n = sizes_of(call);
    int64_t pixels = n.out_height * n.out_width, useful = 0;
    if (n.groups > 1 || MIN(n.channels, n.filters) < CHANNELS_MIN || n.images < IMAGES_MIN || pixels > PIXELS_MAX ||
        winograd_suits(&n))
        return false;
    for (int64_t cell = 0; cell < n.size * n.size; cell++)
        useful += pairs_of(&n, cell).count;
    return 4 * useful <= 3 * pixels * n.size * n.size;
}

enum product_kind { OF_OUTPUTS, OF_WEIGHTS, OF_INPUTS, PRODUCT_KINDS };

static struct gemm product_of(const struct job *job, enum product_kind kind, int64_t pixels, const float *w)
{
    const int64_t rows = job->n.images * pixels, channels = job->n.channels, filters = job->n.filters;
    if (kind == OF_OUTPUTS)
        return (struct gemm){ rows, filters, channels, { job->inputs, channels, 1 }, .b = { w, filters, 1 } };
    if (kind == OF_WEIGHTS)
        return (
            struct gemm){ channels, filters, rows, { job->inputs, 1, channels }, .b = { job->outputs, filters, 1 } };
    return (struct gemm){ rows, channels, filters, { job->outputs, filters, 1 }, .b = { w, 1, filters } };
}

static struct job plan(const struct cpu *cpu, const struct call *call, struct carver *carver)
{
    struct job job = { cpu, .n = sizes_of(call) };
    int64_t rows = job.n.images * job.n.out_height * job.n.out_width;
    job.inputs = CARVE(carver, rows * job.n.channels, float);
    job.outputs = CARVE(carver, rows * job.n.filters, float);
    job.gemm_memory = carve_bytes(carver, 0);
    return job;
}

size_t cpu_cells_workspace(const struct device *device, const struct call *call)
{
    struct carver carver = { 0 };
    struct job job = plan(cpu_of(device), call, &carver);
    size_t most = 0;
    for (int64_t pixels = 1; pixels <= job.n.out_height * job.n.out_width; pixels++)
        for (int kind = 0; kind < PRODUCT_KINDS; kind++) {
            struct gemm gemm = product_of(&job, kind, pixels, NULL);
            most = MAX(most, gemm_workspace(job.cpu, &gemm));
        }
    return carver.used + most;
}

static void multiply(const struct job *job, enum product_kind kind, int64_t pixels, const float *w, float *to)
{
    struct gemm gemm = product_of(job, kind, pixels, w);
    gemm_run(job->cpu, &gemm, &(struct tail){ job->cpu->simd, .out = to }, job->gemm_memory);
}

static float *pixel_of(const struct rows *rows, int64_t row)
{
    return rows->images + row / rows->count * rows->image_floats + rows->pixels[row % rows->count] * rows->width;
}

static void pick_share(const void *context, int task, struct range share)
{
    (void)task;
    const struct rows *rows = context;
    for (int64_t row = share.first; row < share.end; row++)
        memcpy(rows->matrix + row * rows->width, pixel_of(rows, row), rows->width * sizeof(float));
}

static void add_share(const void *context, int task, struct range share)
{
    (void)task;
    const struct rows *rows = context;
    for (int64_t row = share.first; row < share.end; row++)
        rows->simd->map[MAP_ADD](pixel_of(rows, row), pixel_of(rows, row), rows->matrix + row * rows->width,
                                 rows->width);
}

static void move_rows(const struct job *job, share_task *move, const struct tensor *images, float *matrix,
                      const int64_t *pixels, int64_t count)
{
    int64_t width = shape_last(&images->shape), total = job->n.images * count;
    struct rows rows = { job->cpu->simd, images->data, matrix, tensor_count(images) / job->n.images,
                         width,          count,        pixels };
    cpu_share(job->cpu, cpu_tasks(job->cpu, (double)(total * width) * WORK_PER_ELEMENT, total), total, 1, move, &rows);
}

void cpu_cells(struct device *device, const struct call *call)
{
    const struct job job = plan(cpu_of(device), call, CARVER(call->workspace));
    const struct operands *o = &call->stages[0];
    const struct conv_sizes *n = &job.n;
    for (int64_t at = 0; at < tensor_count(&o->out[0]); at += n->filters)
        if (o->in[2].data)
            memcpy(floats_at(&o->out[0], at), o->in[2].data, n->filters * sizeof(float));
        else
            memset(floats_at(&o->out[0], at), 0, n->filters * sizeof(float));
    for (int64_t cell = 0; cell < n->size * n->size; cell++) {
        struct pairs pairs = pairs_of(n, cell);
        if (pairs.count == 0)
            continue;
        move_rows(&job, pick_share, &o->in[0], job.inputs, pairs.from, pairs.count);
        multiply(&job, OF_OUTPUTS, pairs.count, floats_at(&o->in[1], cell * n->channels * n->filters), job.outputs);
        move_rows(&job, add_share, &o->out[0], job.outputs, pairs.to, pairs.count);
    }
}

void cpu_cells_gradient(struct device *device, const struct call *call)
{
    const struct job job = plan(cpu_of(device), call, CARVER(call->workspace));
    const struct operands *o = &call->stages[0];
    const struct tensor *dy = &o->in[0], *dx = o->n_out > 2 ? &o->out[2] : NULL;
    const int64_t filters = job.n.filters, cell_floats = job.n.channels * filters;
    memset(o->out[1].data, 0, tensor_bytes(&o->out[1]));
    job.cpu->simd->add_rows(o->out[1].data, dy->data, filters, tensor_count(dy) / filters, filters);
    if (dx)
        memset(dx->data, 0, tensor_bytes(dx));
    for (int64_t cell = 0; cell < job.n.size * job.n.size; cell++) {
        struct pairs pairs = pairs_of(&job.n, cell);
        float *dw = floats_at(&o->out[0], cell * cell_floats);
        if (pairs.count == 0) {
            memset(dw, 0, cell_floats * sizeof *dw);
            continue;
        }
        move_rows(&job, pick_share, &o->in[1], job.inputs, pairs.from, pairs.count);
        move_rows(&job, pick_share, dy, job.outputs, pairs.to, pairs.count);
        multiply(&job, OF_WEIGHTS, pairs.count, NULL, dw);
        if (!dx)
            continue;
        multiply(&job, OF_INPUTS, pairs.count, floats_at(&o->in[2], cell * cell_floats), job.inputs);
        move_rows(&job, add_share, dx, job.inputs, pairs.from, pairs.count);
    }
}
