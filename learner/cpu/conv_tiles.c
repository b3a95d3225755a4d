/* With an image's dy as a matrix of pixels x filters: dw = windows' dy, and the windows of dx += dy w'. */
#include <string.h>

#include "cpu/conv_gradient.h"

struct own {
    float *dy;                     /* gated and unpooled, with zeros after each pixel's filters */
    int64_t *tap_places, *dw_rows; /* for each tap, its offset within a window, and its row of dw */
};

static struct own carve_own(const struct canvas *canvas, struct carver *carver)
{
    struct own own;
    own.dy = CARVE(carver, canvas->pixels * canvas->filter_stride, float);
    own.tap_places = CARVE(carver, canvas_list_length(canvas->taps), int64_t);
    own.dw_rows = CARVE(carver, canvas_list_length(canvas->taps), int64_t);
    return own;
}

static void prepare(const struct conv_job *job, struct carver *carver)
{
    const struct canvas *canvas = &job->canvas;
    struct own own = carve_own(canvas, carver);
    if (!carver->base)
        return;
    memset(own.dy, 0, canvas->pixels * canvas->filter_stride * sizeof(float));
    for (int64_t i = 0; i < canvas_list_length(canvas->taps); i++) {
        int64_t tap = MIN(i, canvas->taps - 1);
        own.tap_places[i] = tap / canvas->run * canvas->row_stride + tap % canvas->run;
        own.dw_rows[i] = tap * canvas->filter_stride;
    }
}

static void expand_line(const struct conv_job *job, float *dy, int64_t at)
{
    const struct canvas *canvas = &job->canvas;
    int64_t filters = canvas->n.filters;
    if (job->winners) {
        struct pool_window window = {
            .size = job->pool,
            .channels = filters,
            .row_stride = canvas->n.out_width * canvas->filter_stride,
            .pixel_stride = canvas->filter_stride,
        };
        job->simd->unpool(dy, job->dy + at, job->gate ? job->gate + at : NULL, job->winners + at, &window,
                          job->dy_width);
        return;
    }
    for (int64_t pixel = 0; pixel < job->dy_width; pixel++, at += filters)
        job->simd->gate(dy + pixel * canvas->filter_stride, job->dy + at, job->gate ? job->gate + at : NULL, filters);
}

static void add_dw(const struct conv_job *job, const struct conv_scratch *scratch, const struct own *own)
{
    const struct canvas *canvas = &job->canvas;
    int64_t lanes = job->simd->lanes, panel = lanes * job->simd->tile_vectors;
    struct tile tile = {
        .a = scratch->x,
        .runs = canvas->n.out_height,
        .run_length = canvas->n.out_width,
        .run_stride = canvas->n.stride * canvas->row_stride,
        .step = canvas->n.stride * canvas->n.channels,
        .b_stride = canvas->filter_stride,
        .add = true,
    };
    for (int64_t filter = 0; filter < canvas->filter_stride; filter += panel)
        for (int64_t tap = 0; tap < canvas->taps; tap += TILE_ROWS) {
            tile.a_rows = own->tap_places + tap;
            tile.b = own->dy + filter;
            tile.c = scratch->dw + filter;
            tile.c_rows = own->dw_rows + tap;
            tile.rows = (int)MIN(TILE_ROWS, canvas->taps - tap);
            tile.vectors = (int)(MIN(panel, canvas->filter_stride - filter) / lanes);
            job->simd->tile(&tile);
        }
}

/* One row of every pixel's window. What a rounded-up run adds beyond the window is zero. */
static void add_dx_row(const struct conv_job *job, const struct conv_scratch *scratch, const struct own *own,
                       int64_t row)
{
    const struct canvas *canvas = &job->canvas;
    int64_t lanes = job->simd->lanes, panel = lanes * job->simd->tile_vectors;
    struct tile tile = {
        .a = own->dy,
        .runs = 1,
        .run_length = canvas->n.filters,
        .step = 1,
        .b_stride = canvas->n.size * job->run_stride,
        .add = true,
    };
    for (int64_t at = 0; at < job->run_stride; at += panel)
        for (int64_t pixel = 0; pixel < canvas->pixels; pixel += TILE_ROWS) {
            tile.a_rows = job->outputs + pixel;
            tile.b = job->weights + row * job->run_stride + at;
            tile.c = scratch->dx + row * canvas->row_stride + at;
            tile.c_rows = job->windows + pixel;
            tile.rows = (int)MIN(TILE_ROWS, canvas->pixels - pixel);
            tile.vectors = (int)(MIN(panel, job->run_stride - at) / lanes);
            job->simd->tile(&tile);
        }
}

static void add_image(const struct conv_job *job, const struct conv_scratch *scratch, int64_t image)
{
    const struct canvas *canvas = &job->canvas;
    struct own own = carve_own(canvas, CARVER(scratch->method));
    int64_t filters = canvas->n.filters, line_floats = job->pool * canvas->n.out_width * canvas->filter_stride;
    for (int64_t line = 0; line < job->dy_height; line++)
        expand_line(job, own.dy + line * line_floats, (image * job->dy_height + line) * job->dy_width * filters);
    job->simd->add_rows(scratch->db, own.dy, canvas->filter_stride, canvas->pixels, filters);
    add_dw(job, scratch, &own);
    for (int64_t row = 0; scratch->dx && row < canvas->n.size; row++)
        add_dx_row(job, scratch, &own, row);
}

const struct conv_method conv_by_tiles = { prepare, add_image };
