#include "cpu/phases.h"

#include <string.h>

/* A phase's part of the lists. */
struct phase_lists {
    struct range pixels, cells;
};

/* How far outside dy a window can reach, along an axis on which x and y have these lengths. */
static int64_t reach(const struct conv_sizes *n, int64_t length, int64_t out_length)
{
    int64_t before = (n->size - 1) / n->stride - n->padding / n->stride;
    return MAX(MAX(before, (length - 1 + n->padding) / n->stride - (out_length - 1)), 0);
}

/* Both of these take the phase as its first cell, at `top` and `left` in the window, and move `at` past what they add.
 */
static void list_pixels(const struct phases *it, int64_t top, int64_t left, int64_t *at)
{
    const struct conv_sizes *n = &it->forward->n;
    const int64_t s = n->stride, margin = it->dy.n.padding, shift = s - n->padding % s;
    const int64_t first_row = (top + shift) % s, first_column = (left + shift) % s;
    for (int64_t image = 0; image < it->dy.stack; image++)
        for (int64_t row = first_row; row < n->height; row += s) {
            int64_t window = image * it->dy.image_floats + ((row + n->padding) / s + margin) * it->dy.row_stride +
                             ((first_column + n->padding) / s + margin) * n->filters;
            for (int64_t column = first_column; column < n->width; column += s, window += n->filters, ++*at) {
                it->windows[*at] = window;
                it->targets[*at] = ((image * n->height + row) * n->width + column) * n->channels;
            }
        }
}

static void list_cells(const struct phases *it, int64_t top, int64_t left, int64_t *at)
{
    const struct conv_sizes *n = &it->forward->n;
    const int64_t filters = it->forward->filters;
    for (int64_t row = top, up = 0; row < n->size; row += n->stride, up++)
        for (int64_t column = left, back = 0; column < n->size; column += n->stride, back++, ++*at) {
            it->cells[*at] = row * n->size + column;
            for (int64_t filter = 0; filter < filters; filter++)
                it->places[*at * filters + filter] = filter - up * it->dy.row_stride - back * n->filters;
        }
}

static void fill_lists(const struct phases *it)
{
    const int64_t stride = it->forward->n.stride;
    struct phase_lists lists = { 0 };
    for (int64_t phase = 0; phase < stride * stride; phase++) {
        lists.pixels.first = lists.pixels.end;
        lists.cells.first = lists.cells.end;
        list_pixels(it, phase / stride, phase % stride, &lists.pixels.end);
        list_cells(it, phase / stride, phase % stride, &lists.cells.end);
        it->lists[phase] = lists;
    }
}

struct phases phases_new(const struct simd *simd, struct carver *carver, const struct canvas *forward)
{
    const struct conv_sizes *n = &forward->n;
    const int64_t pixels = forward->stack * n->height * n->width, cells = n->size * n->size;
    struct conv_sizes dy = { .height = n->out_height, .width = n->out_width, .channels = n->filters };
    dy.padding = MAX(reach(n, n->height, n->out_height), reach(n, n->width, n->out_width));
    struct phases it = { simd, forward, .dy = canvas_around(&dy, forward->stack) };
    it.lists = CARVE(carver, n->stride * n->stride, struct phase_lists);
    it.windows = CARVE(carver, pixels, int64_t);
    it.targets = CARVE(carver, pixels, int64_t);
    it.cells = CARVE(carver, cells, int64_t);
    it.places = CARVE(carver, cells * forward->filters, int64_t);
    it.group_floats =
        forward->depthwise ? cells : simd_panels_floats(simd, cells * forward->filters, n->channels / n->groups);
    it.weights = CARVE(carver, n->groups * it.group_floats, float);
    if (carver->base)
        fill_lists(&it);
    return it;
}

/* From the cell at place `first` of the list on. */
static struct panels weights_of(const struct phases *it, int64_t group, int64_t first)
{
    const struct conv_sizes *n = &it->forward->n;
    if (it->forward->depthwise)
        return (struct panels){ it->weights + first * n->filters, .row_stride = n->filters };
    struct panels panels = simd_panels(it->simd, it->weights + group * it->group_floats,
                                       n->size * n->size * it->forward->filters, n->channels / n->groups);
    panels.data += first * it->forward->filters * panels.row_stride;
    return panels;
}

struct weights_job {
    const struct phases *phases;
    const float *w;
};

static void pack_share(const void *context, int task, struct range share)
{
    (void)task;
    const struct weights_job *job = context;
    const struct phases *it = job->phases;
    const struct conv_sizes *n = &it->forward->n;
    const int64_t channels = n->channels / n->groups, filters = it->forward->filters;
    for (int64_t i = share.first; i < share.end; i++) {
        const float *w = job->w + it->cells[i] * channels * n->filters;
        if (it->forward->depthwise)
            memcpy(weights_of(it, 0, i).data, w, n->filters * sizeof *w);
        else
            for (int64_t group = 0; group < n->groups; group++)
                it->simd->pack(weights_of(it, group, i), (struct matrix){ w + group * filters, 1, n->filters }, filters,
                               channels);
    }
}

void phases_set_weights(const struct cpu *cpu, const struct phases *phases, const float *w)
{
    const struct conv_sizes *n = &phases->forward->n;
    int tasks = cpu_tasks(cpu, (double)(n->groups * phases->group_floats) * WORK_PER_ELEMENT, n->size * n->size);
    cpu_share(cpu, tasks, n->size * n->size, 1, pack_share, &(struct weights_job){ phases, w });
}

static void multiply_groups(const struct phases *it, struct product product, int64_t first_cell)
{
    const struct conv_sizes *n = &it->forward->n;
    product.b = weights_of(it, 0, first_cell);
    product.columns = it->forward->depthwise ? n->channels : n->channels / n->groups;
    if (it->forward->depthwise) {
        it->simd->multiply_lanewise(&product);
        return;
    }
    for (int64_t group = 0; group < n->groups; group++) {
        it->simd->multiply(&product);
        product.a += it->forward->filters;
        product.b.data += it->group_floats;
        product.c += product.columns;
    }
}

void phases_convolve(const struct phases *phases, float *canvas, float *dx, const float *dy, int64_t images,
                     struct ahead *ahead)
{
    const int64_t stride = phases->forward->n.stride, filters = phases->forward->filters;
    struct product product = { .a = canvas_put(&phases->dy, canvas, dy, (struct range){ 0, images }),
                               .c = dx,
                               .ahead = ahead };
    for (const struct phase_lists *lists = phases->lists; lists < phases->lists + stride * stride; lists++) {
        int64_t end = lists->pixels.first + range_length(lists->pixels) / phases->dy.stack * images;
        product.depth = range_length(lists->cells) * filters;
        product.a_steps.list = phases->places + lists->cells.first * filters;
        for (struct range band = { .end = lists->pixels.first }; range_next(&band, end, CANVAS_BAND);) {
            product.rows = range_length(band);
            product.a_rows.list = phases->windows + band.first;
            product.c_rows.list = phases->targets + band.first;
            multiply_groups(phases, product, lists->cells.first);
        }
    }
}
