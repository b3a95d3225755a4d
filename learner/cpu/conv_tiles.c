/* With dy as a matrix of pixels x filters, in each group dw = windows' dy. For dx, see phases.h. */
#include <string.h>

#include "cpu/conv_gradient.h"
#include "cpu/phases.h"

struct tiles {
    const struct conv_job *job;
    struct canvas canvas;
    struct phases phases;
    float *scratch; /* for each task, the canvases of x and dy, and a packed band of dy */
    int64_t x_floats, dy_floats, task_floats;
};

static void plan(struct tiles *tiles, const struct conv_job *job, struct carver *carver)
{
    *tiles = (struct tiles){ job, .canvas = canvas_new(carver, &job->n, divide_up(job->n.images, job->tasks)) };
    if (job->wants_dx)
        tiles->phases = phases_new(job->simd, carver, &tiles->canvas);
    tiles->x_floats = odd_lines(tiles->canvas.floats);
    tiles->dy_floats = odd_lines(tiles->phases.dy.floats);
    tiles->task_floats = tiles->x_floats + tiles->dy_floats +
                         odd_lines(simd_panels_floats(job->simd, CANVAS_BAND, tiles->canvas.filters));
    tiles->scratch = CARVE(carver, job->tasks * tiles->task_floats, float);
}

static int64_t measure(const struct conv_job *job, struct carver *carver)
{
    struct tiles tiles;
    plan(&tiles, job, carver);
    return tiles.canvas.stack;
}

static void multiply_groups(const struct tiles *tiles, struct product product, const float *dy, float *packed)
{
    const struct conv_sizes *n = &tiles->canvas.n;
    const struct simd *simd = tiles->job->simd;
    if (tiles->canvas.depthwise) {
        product.columns = n->filters;
        product.b = (struct panels){ (float *)dy, .row_stride = n->filters };
        simd->multiply_lanewise(&product);
        return;
    }
    product.columns = tiles->canvas.filters;
    product.b = simd_panels(simd, packed, product.depth, product.columns);
    for (int64_t filter = 0; filter < n->filters; filter += product.columns) {
        simd->pack(product.b, (struct matrix){ dy + filter, n->filters, 1 }, product.depth, product.columns);
        simd->multiply(&product);
        product.a += n->channels / n->groups;
        product.c += product.columns;
    }
}

static void derive_stack(const struct tiles *tiles, int task, struct range images, struct ahead *ahead)
{
    const struct conv_job *job = tiles->job;
    const struct canvas *canvas = &tiles->canvas;
    float *x_canvas = tiles->scratch + task * tiles->task_floats, *dy_canvas = x_canvas + tiles->x_floats;
    const float *dy = conv_take_dy(job, task, images);
    const int64_t pixels = range_length(images) * canvas->pixels, each = job->n.height * job->n.width * job->n.channels;
    struct product dw = {
        .rows = canvas->taps,
        .a = canvas_put(canvas, x_canvas, job->x, images),
        .a_rows.list = canvas->places,
        .c = partial_of(job->dw, task),
        .c_rows = { job->n.filters },
        .add = true,
        .ahead = ahead,
    };
    for (struct range band = { 0 }; range_next(&band, pixels, even_part(pixels, CANVAS_BAND, 1));) {
        dw.depth = range_length(band);
        dw.a_steps.list = canvas->windows + band.first;
        multiply_groups(tiles, dw, dy + band.first * job->n.filters, dy_canvas + tiles->dy_floats);
    }
    if (job->dx)
        phases_convolve(&tiles->phases, dy_canvas, job->dx + images.first * each, dy, range_length(images), ahead);
}

static void derive_share(const void *context, int task, struct range share)
{
    const struct tiles *tiles = context;
    const struct conv_job *job = tiles->job;
    memset(tiles->scratch + task * tiles->task_floats, 0, (tiles->x_floats + tiles->dy_floats) * sizeof(float));
    memset(partial_of(job->dw, task), 0, job->dw.stride * sizeof(float));
    for (struct range images = { .end = share.first }; range_next(&images, share.end, tiles->canvas.stack);) {
        struct ahead ahead = conv_look_ahead(job, images, share, canvas_work(&tiles->canvas, job->simd, images));
        derive_stack(tiles, task, images, &ahead);
    }
}

static void run(const struct conv_job *job)
{
    struct tiles tiles;
    plan(&tiles, job, CARVER(job->own_memory));
    if (job->dx)
        phases_set_weights(job->cpu, &tiles.phases, job->w);
    cpu_share(job->cpu, job->tasks, job->n.images, 1, derive_share, &tiles);
}

const struct conv_method conv_by_tiles = { measure, run, .takes_pooled = false };
