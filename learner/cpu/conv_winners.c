/* Pooling sends each gradient to one pixel of its window, and ReLU stops many of those, so at most a quarter of a
 * pooled convolution's dy is not zero. Here only those elements are listed and multiplied: each adds a multiple of its
 * pixel's window to its filter's dw, and a multiple of its filter's weights to its pixel's window of dx. */
#include <string.h>

#include "cpu/conv_gradient.h"

struct own {
    float *dy;             /* gated */
    int32_t *corners;      /* for each pooled pixel, the first output pixel of its window */
    int32_t *cells;        /* for each winner, its output pixel from there */
    struct sparse filters; /* a list for each filter, of windows on the canvas */
    struct sparse pixels;  /* a list for each output pixel, of filters' weights */
};

static struct sparse carve_lists(struct carver *carver, int64_t lists, int64_t capacity)
{
    struct sparse sparse = { .lists = lists, .capacity = capacity };
    sparse.terms = CARVE(carver, lists * capacity, struct sparse_term);
    sparse.lengths = CARVE(carver, lists, int32_t);
    return sparse;
}

static struct own carve_own(const struct conv_job *job, struct carver *carver)
{
    int64_t pooled = job->dy_height * job->dy_width, filters = job->canvas.n.filters;
    struct own own;
    own.dy = CARVE(carver, pooled * filters, float);
    own.corners = CARVE(carver, pooled, int32_t);
    own.cells = CARVE(carver, job->pool * job->pool, int32_t);
    own.filters = carve_lists(carver, filters, pooled);
    own.filters.targets = CARVE(carver, filters, int64_t);
    own.pixels = carve_lists(carver, job->canvas.pixels, filters);
    own.pixels.targets = job->windows;
    return own;
}

static void prepare(const struct conv_job *job, struct carver *carver)
{
    struct own own = carve_own(job, carver);
    if (!carver->base)
        return;
    int64_t width = job->canvas.n.out_width;
    for (int64_t i = 0; i < job->dy_height * job->dy_width; i++)
        own.corners[i] = (i / job->dy_width * width + i % job->dy_width) * job->pool;
    for (int64_t i = 0; i < job->pool * job->pool; i++)
        own.cells[i] = i / job->pool * width + i % job->pool;
    for (int64_t filter = 0; filter < own.filters.lists; filter++)
        own.filters.targets[filter] = filter * job->dw.filter;
}

/* Lists are built without a branch, which could not be predicted: a zero is written too, but is not counted. */
static void list_by_filter(const struct conv_job *job, const struct own *own, const int32_t *winners)
{
    int64_t filters = own->filters.lists, pooled = own->filters.capacity;
    for (int64_t filter = 0; filter < filters; filter++) {
        struct sparse_term *terms = own->filters.terms + filter * pooled;
        int32_t length = 0;
        for (int64_t i = 0, at = filter; i < pooled; i++, at += filters) {
            int32_t pixel = own->corners[i] + own->cells[winners[at]];
            terms[length] = (struct sparse_term){ job->windows[pixel], own->dy[at] };
            length += own->dy[at] != 0;
        }
        own->filters.lengths[filter] = length;
    }
}

static void list_by_pixel(const struct conv_job *job, const struct own *own, const int32_t *winners)
{
    int64_t filters = own->filters.lists, pooled = own->filters.capacity;
    int32_t *lengths = memset(own->pixels.lengths, 0, own->pixels.lists * sizeof *lengths);
    for (int64_t filter = 0; filter < filters; filter++)
        for (int64_t i = 0, at = filter; i < pooled; i++, at += filters) {
            int32_t pixel = own->corners[i] + own->cells[winners[at]];
            own->pixels.terms[pixel * filters + lengths[pixel]] =
                (struct sparse_term){ filter * job->dw.filter, own->dy[at] };
            lengths[pixel] += own->dy[at] != 0;
        }
}

/* Goes through the window a row at a time, and through a row in as few even pieces as the registers allow. */
static void add_lists(const struct conv_job *job, const struct sparse *lists, float *to, int64_t to_stride,
                      const float *from, int64_t from_stride)
{
    int64_t lanes = job->simd->lanes;
    int pieces = (int)divide_up(job->run_stride / lanes, SPARSE_VECTORS_MAX);
    for (int64_t row = 0; row < job->canvas.n.size; row++)
        for (int i = 0; i < pieces; i++) {
            struct range piece = range_share(job->run_stride, lanes, i, pieces);
            job->simd->sparse_add(to + row * to_stride + piece.first, from + row * from_stride + piece.first, lists,
                                  (int)((piece.end - piece.first) / lanes));
        }
}

static void add_image(const struct conv_job *job, const struct conv_scratch *scratch, int64_t image)
{
    struct own own = carve_own(job, CARVER(scratch->method));
    int64_t filters = own.filters.lists, pooled = own.filters.capacity, at = image * pooled * filters;
    job->simd->gate(own.dy, job->dy + at, job->gate ? job->gate + at : NULL, pooled * filters);
    job->simd->add_rows(scratch->db, own.dy, filters, pooled, filters);

    list_by_filter(job, &own, job->winners + at);
    add_lists(job, &own.filters, scratch->dw, job->run_stride, scratch->x, job->canvas.row_stride);
    if (scratch->dx) {
        list_by_pixel(job, &own, job->winners + at);
        add_lists(job, &own.pixels, scratch->dx, job->canvas.row_stride, job->weights, job->run_stride);
    }
}

const struct conv_method conv_by_winners = { prepare, add_image };
