/* With dy as a matrix of pixels x filters, in each group: dw = windows' dy, and the windows of dx += dy w'. */
#include <string.h>

#include "cpu/conv_gradient.h"

struct tiles {
    const struct conv_job *job;
    struct canvas canvas;
    float *weights; /* for dx: each run of each group, transposed and packed */
    int64_t run_floats;
    float *scratch; /* for each task, the canvases of x and dx, and a packed band of dy */
    int64_t canvas_stride, task_floats;
};

/* Some pixels of a stack. */
struct band {
    const float *x, *dy;
    float *dx, *dw, *packed;
    const int64_t *windows;
    int64_t pixels;
    struct ahead *ahead;
};

static struct tiles plan(const struct conv_job *job, struct carver *carver)
{
    struct tiles tiles = { job, .canvas = canvas_new(carver, &job->n, divide_up(job->n.images, job->tasks)) };
    const struct canvas *canvas = &tiles.canvas;
    tiles.run_floats =
        job->wants_dx && !canvas->depthwise ? simd_panels_floats(job->simd, canvas->filters, canvas->run) : 0;
    tiles.weights = CARVE(carver, job->n.groups * canvas->taps / canvas->run * tiles.run_floats, float);
    tiles.canvas_stride = odd_lines(canvas->floats);
    tiles.task_floats =
        2 * tiles.canvas_stride + odd_lines(simd_panels_floats(job->simd, CANVAS_BAND, canvas->filters));
    tiles.scratch = CARVE(carver, job->tasks * tiles.task_floats, float);
    return tiles;
}

static int64_t measure(const struct conv_job *job, struct carver *carver)
{
    return plan(job, carver).canvas.stack;
}

static struct panels weights_of(const struct tiles *tiles, int64_t group, int64_t tap)
{
    const struct canvas *canvas = &tiles->canvas;
    float *data = tiles->weights + (group * canvas->taps + tap) / canvas->run * tiles->run_floats;
    return simd_panels(tiles->job->simd, data, canvas->filters, canvas->run);
}

static struct product dw_product(const struct canvas *canvas, const struct band *band)
{
    return (struct product){
        .rows = canvas->taps,
        .columns = canvas->n.filters,
        .depth = band->pixels,
        .a = band->x,
        .a_rows.list = canvas->places,
        .a_steps.list = band->windows,
        .b = { (float *)band->dy, .row_stride = canvas->n.filters },
        .c = band->dw,
        .c_rows = { canvas->n.filters },
        .add = true,
        .ahead = band->ahead,
    };
}

static struct product dx_product(const struct canvas *canvas, const struct band *band, int64_t tap)
{
    return (struct product){
        .rows = band->pixels,
        .columns = canvas->run,
        .depth = canvas->filters,
        .a = band->dy,
        .a_rows = { canvas->n.filters },
        .a_steps = { 1 },
        .c = band->dx + canvas->places[tap],
        .c_rows.list = band->windows,
        .add = true,
        .ahead = band->ahead,
    };
}

static void derive_group(const struct tiles *tiles, const struct band *band, int64_t group)
{
    const struct canvas *canvas = &tiles->canvas;
    const struct simd *simd = tiles->job->simd;
    int64_t channel = group * (canvas->n.channels / canvas->n.groups), filter = group * canvas->filters;
    struct product dw = dw_product(canvas, band);
    dw.columns = canvas->filters;
    dw.a += channel;
    dw.b = simd_panels(simd, band->packed, band->pixels, canvas->filters);
    dw.c += filter;
    simd->pack(dw.b, (struct matrix){ band->dy + filter, canvas->n.filters, 1 }, band->pixels, canvas->filters);
    simd->multiply(&dw);
    for (int64_t tap = 0; band->dx && tap < canvas->taps; tap += canvas->run) {
        struct product dx = dx_product(canvas, band, tap);
        dx.a += filter;
        dx.b = weights_of(tiles, group, tap);
        dx.c += channel;
        simd->multiply(&dx);
    }
}

static void derive_depthwise(const struct tiles *tiles, const struct band *band)
{
    const struct canvas *canvas = &tiles->canvas;
    struct product dw = dw_product(canvas, band);
    tiles->job->simd->multiply_lanewise(&dw);
    for (int64_t tap = 0; band->dx && tap < canvas->taps; tap++) {
        struct product dx = dx_product(canvas, band, tap);
        dx.columns = canvas->n.filters;
        dx.a_steps.list = &(int64_t){ 0 };
        dx.b.data = (float *)tiles->job->w + tap * canvas->n.filters;
        tiles->job->simd->multiply_lanewise(&dx);
    }
}

static void derive_stack(const struct tiles *tiles, struct band band, int64_t pixels)
{
    const struct canvas *canvas = &tiles->canvas;
    const int64_t size = MIN(even_part(pixels, CANVAS_BAND, tiles->job->simd->tile_rows), CANVAS_BAND);
    for (; pixels > 0; pixels -= band.pixels, band.dy += band.pixels * canvas->n.filters, band.windows += band.pixels) {
        band.pixels = MIN(size, pixels);
        if (canvas->depthwise)
            derive_depthwise(tiles, &band);
        else
            for (int64_t group = 0; group < canvas->n.groups; group++)
                derive_group(tiles, &band, group);
    }
}

static void derive_share(const void *context, int task, struct range share)
{
    const struct tiles *tiles = context;
    const struct conv_job *job = tiles->job;
    const struct canvas *canvas = &tiles->canvas;
    float *x = memset(tiles->scratch + task * tiles->task_floats, 0, canvas->floats * sizeof *x);
    struct band band = { .packed = x + 2 * tiles->canvas_stride, .windows = canvas->windows };
    band.dw = memset(partial_of(job->dw, task), 0, job->dw.stride * sizeof(float));
    for (struct range images = { .end = share.first }; range_next(&images, share.end, canvas->stack);) {
        band.x = canvas_put(canvas, x, job->x, images);
        band.dy = conv_take_dy(job, task, images);
        if (job->dx)
            band.dx =
                memset(canvas->floats > 0 ? x + tiles->canvas_stride : job->dx + images.first * canvas->image_floats, 0,
                       range_length(images) * canvas->image_floats * sizeof(float));
        struct ahead ahead = conv_look_ahead(job, images, share, canvas_work(canvas, job->simd, images));
        band.ahead = &ahead;
        derive_stack(tiles, band, range_length(images) * canvas->pixels);
        if (job->dx && canvas->floats > 0)
            canvas_take(canvas, job->dx, images, band.dx);
    }
}

static void pack_share(const void *context, int task, struct range runs)
{
    (void)task;
    const struct tiles *tiles = context;
    const struct canvas *canvas = &tiles->canvas;
    for (int64_t run = runs.first; run < runs.end; run++) {
        int64_t group = run * canvas->run / canvas->taps, tap = run * canvas->run % canvas->taps;
        struct matrix w = { tiles->job->w + tap * canvas->n.filters + group * canvas->filters, 1, canvas->n.filters };
        tiles->job->simd->pack(weights_of(tiles, group, tap), w, canvas->filters, canvas->run);
    }
}

static void run(const struct conv_job *job)
{
    struct tiles tiles = plan(job, CARVER(job->own_memory));
    int64_t runs = job->n.groups * tiles.canvas.taps / tiles.canvas.run;
    if (tiles.run_floats > 0)
        cpu_share(job->cpu, cpu_tasks(job->cpu, (double)(runs * tiles.run_floats) * WORK_PER_ELEMENT, runs), runs, 1,
                  pack_share, &tiles);
    cpu_share(job->cpu, job->tasks, job->n.images, 1, derive_share, &tiles);
}

const struct conv_method conv_by_tiles = { measure, run, .takes_pooled = false };
