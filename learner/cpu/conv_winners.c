/* Pooling sends each gradient to one pixel of its window, and ReLU stops many of those, so at most a quarter of a
 * pooled convolution's dy is not zero. Here only those elements are listed and multiplied: each adds a multiple of its
 * pixel's window to its filter's dw, and a multiple of its filter's weights to its pixel's window of dx. */
#include <string.h>

#include "cpu/conv_gradient.h"

/* With fewer vectors in a row of the window, too few sums are in flight to keep the multipliers busy. */
enum { SPARSE_VECTORS_MIN = 3 };

struct winners {
    const struct conv_job *job;
    struct canvas canvas;
    int64_t pooled;             /* pixels of dy */
    int64_t run, filter_floats; /* of `weights` and a task's dw: a row of the window in whole vectors, and a filter */
    float *weights;             /* with zeros after each run */
    int32_t *corners;           /* for each pooled pixel, the first output pixel of its window */
    int32_t *cells;             /* for each winner, its output pixel from there */
    int64_t *filter_starts;
    char *scratch;
    size_t task_bytes;
};

struct own {
    float *x, *dx, *dw;
    struct sparse filters; /* a list for each filter, of windows on the canvas */
    struct sparse pixels;  /* a list for each output pixel, of filters' weights */
};

bool winners_suit(const struct conv_job *job)
{
    const struct conv_sizes *n = &job->n;
    int64_t run = round_up(n->size * n->channels, job->simd->lanes);
    int64_t canvas = (n->height + 2 * n->padding) * (n->width + 2 * n->padding) * n->channels;
    bool offsets_fit = MAX(canvas, n->size * run * n->filters) <= INT32_MAX;
    return job->pool > 1 && n->groups == 1 && run >= SPARSE_VECTORS_MIN * job->simd->lanes && offsets_fit;
}

static struct sparse carve_lists(struct carver *carver, int64_t lists, int64_t capacity, int64_t *targets)
{
    struct sparse sparse = { .lists = lists, .capacity = capacity, .targets = targets };
    sparse.terms = CARVE(carver, lists * capacity, struct sparse_term);
    sparse.lengths = CARVE(carver, lists, int32_t);
    return sparse;
}

static struct own carve_own(const struct winners *all, struct carver *carver)
{
    int64_t filters = all->canvas.n.filters;
    struct own own;
    own.x = CARVE(carver, all->canvas.floats, float);
    own.dx = CARVE(carver, all->canvas.floats, float);
    own.dw = CARVE(carver, filters * all->filter_floats, float);
    own.filters = carve_lists(carver, filters, all->pooled, all->filter_starts);
    own.pixels = carve_lists(carver, all->canvas.pixels, filters, all->canvas.windows);
    return own;
}

static void prepare(const struct winners *all)
{
    const struct conv_job *job = all->job;
    int64_t width = job->n.out_width, dy_width = job->dy->shape.dims[2], filters = job->n.filters;
    for (int64_t i = 0; i < all->pooled; i++)
        all->corners[i] = (i / dy_width * width + i % dy_width) * job->pool;
    for (int64_t i = 0; i < job->pool * job->pool; i++)
        all->cells[i] = i / job->pool * width + i % job->pool;
    for (int64_t filter = 0; filter < filters; filter++)
        all->filter_starts[filter] = filter * all->filter_floats;
    if (!all->weights || !job->dx)
        return;
    int64_t run = job->n.size * job->n.channels;
    memset(all->weights, 0, filters * all->filter_floats * sizeof(float));
    for (int64_t row = 0; row < job->n.size; row++)
        job->simd->transpose(all->weights + row * all->run, all->filter_floats, job->w + row * run * filters, filters,
                             run, filters);
}

static struct winners plan(const struct conv_job *job, struct carver *carver)
{
    struct winners all = { job, canvas_new(carver, &job->n, 1),
                           .pooled = job->dy->shape.dims[1] * job->dy->shape.dims[2] };
    all.canvas.floats = all.canvas.image_floats + job->simd->lanes; /* a run is read and written in whole vectors */
    all.run = round_up(job->n.size * job->n.channels, job->simd->lanes);
    all.filter_floats = job->n.size * all.run;
    all.weights = CARVE(carver, job->wants_dx ? job->n.filters * all.filter_floats : 0, float);
    all.corners = CARVE(carver, all.pooled, int32_t);
    all.cells = CARVE(carver, job->pool * job->pool, int32_t);
    all.filter_starts = CARVE(carver, job->n.filters, int64_t);
    struct carver one_task = { 0 };
    carve_own(&all, &one_task);
    all.task_bytes = one_task.used;
    all.scratch = CARVE(carver, job->tasks * all.task_bytes, char);
    if (carver->base)
        prepare(&all);
    return all;
}

static int64_t measure(const struct conv_job *job, struct carver *carver)
{
    return plan(job, carver).canvas.stack;
}

/* Lists are built without a branch, which could not be predicted: a zero is written too, but is not counted. */
static void list_by_filter(const struct winners *all, const struct own *own, const float *dy, const int32_t *winners)
{
    int64_t filters = own->filters.lists, pooled = own->filters.capacity;
    for (int64_t filter = 0; filter < filters; filter++) {
        struct sparse_term *terms = own->filters.terms + filter * pooled;
        int32_t length = 0;
        for (int64_t i = 0, at = filter; i < pooled; i++, at += filters) {
            int32_t pixel = all->corners[i] + all->cells[winners[at]];
            terms[length] = (struct sparse_term){ all->canvas.windows[pixel], dy[at] };
            length += dy[at] != 0;
        }
        own->filters.lengths[filter] = length;
    }
}

static void list_by_pixel(const struct winners *all, const struct own *own, const float *dy, const int32_t *winners)
{
    int64_t filters = own->filters.lists, pooled = own->filters.capacity;
    int32_t *lengths = memset(own->pixels.lengths, 0, own->pixels.lists * sizeof *lengths);
    for (int64_t filter = 0; filter < filters; filter++)
        for (int64_t i = 0, at = filter; i < pooled; i++, at += filters) {
            int32_t pixel = all->corners[i] + all->cells[winners[at]];
            own->pixels.terms[pixel * filters + lengths[pixel]] =
                (struct sparse_term){ filter * all->filter_floats, dy[at] };
            lengths[pixel] += dy[at] != 0;
        }
}

/* Goes through the window a row at a time, and through a row in as few even pieces as the registers allow. */
static void add_lists(const struct winners *all, const struct sparse *lists, float *to, int64_t to_stride,
                      const float *from, int64_t from_stride)
{
    int64_t lanes = all->job->simd->lanes;
    int pieces = (int)divide_up(all->run / lanes, SPARSE_VECTORS_MAX);
    for (int64_t row = 0; row < all->canvas.n.size; row++)
        for (int i = 0; i < pieces; i++) {
            struct range piece = range_share(all->run, lanes, i, pieces);
            all->job->simd->sparse_add(to + row * to_stride + piece.first, from + row * from_stride + piece.first,
                                       lists, (int)((piece.end - piece.first) / lanes));
        }
}

static void derive_image(const struct winners *all, const struct own *own, int task, struct range image)
{
    const struct conv_job *job = all->job;
    const float *dy = conv_take_dy(job, task, image), *x = canvas_put(&all->canvas, own->x, job->x, image);
    const int32_t *winners = job->winners + image.first * all->pooled * job->n.filters;
    list_by_filter(all, own, dy, winners);
    add_lists(all, &own->filters, own->dw, all->run, x, all->canvas.row_stride);
    if (!job->dx)
        return;
    memset(own->dx, 0, all->canvas.floats * sizeof(float));
    list_by_pixel(all, own, dy, winners);
    add_lists(all, &own->pixels, own->dx, all->canvas.row_stride, all->weights, all->run);
    canvas_take(&all->canvas, job->dx, image, own->dx);
}

static void derive_share(const void *context, int task, struct range images)
{
    const struct winners *all = context;
    const struct conv_job *job = all->job;
    const int64_t filters = job->n.filters, run = job->n.size * job->n.channels;
    struct own own = carve_own(all, CARVER(all->scratch + task * all->task_bytes));
    memset(own.x, 0, all->canvas.floats * sizeof(float));
    memset(own.dw, 0, filters * all->filter_floats * sizeof(float));
    for (int64_t image = images.first; image < images.end; image++)
        derive_image(all, &own, task, (struct range){ image, image + 1 });
    for (int64_t row = 0; row < job->n.size; row++)
        job->simd->transpose(partial_of(job->dw, task) + row * run * filters, filters, own.dw + row * all->run,
                             all->filter_floats, filters, run);
}

static void run(const struct conv_job *job)
{
    struct winners all = plan(job, CARVER(job->own_memory));
    cpu_share(job->cpu, job->tasks, job->n.images, 1, derive_share, &all);
}

const struct conv_method conv_by_winners = { measure, run, .takes_pooled = true };
