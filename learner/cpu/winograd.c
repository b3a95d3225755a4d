#include "cpu/winograd.h"

#include "cpu/frozen.h"

enum {
    CHANNELS_MIN = 8,
    WEIGHTS_MAX = 512 * 512, /* at each point; a task of the gradient has all 36 planes of them to itself */
    SQUARES_MIN = 16,        /* in the batch, to pay for transforming the weights */
    CHUNK_MAX = 64,
    WIDE_CHUNK_MAX = 24,
};

static bool is_wide(const struct conv_sizes *n)
{
    return n->size == WINOGRAD_WIDE_WINDOW;
}

static int64_t square_side(const struct conv_sizes *n)
{
    return is_wide(n) ? WINOGRAD_WIDE_OUTPUTS : WINOGRAD_OUTPUTS;
}

static int64_t chunk_max(const struct conv_sizes *n)
{
    return is_wide(n) ? WIDE_CHUNK_MAX : CHUNK_MAX;
}

static int64_t count_squares(const struct conv_sizes *n)
{
    return divide_up(n->out_height, square_side(n)) * divide_up(n->out_width, square_side(n));
}

static bool saves_enough(const struct conv_sizes *n)
{
    bool halves_the_work = 2 * WINOGRAD_PLANES * count_squares(n) <= n->size * n->size * n->out_height * n->out_width;
    return n->stride == 1 && n->groups == 1 && halves_the_work && MIN(n->channels, n->filters) >= CHANNELS_MIN &&
           n->channels * n->filters <= WEIGHTS_MAX && n->images * count_squares(n) >= SQUARES_MIN;
}

bool winograd_suits(const struct conv_sizes *n)
{
    return n->size == WINOGRAD_WINDOW && saves_enough(n);
}

bool winograd_suits_wide(const struct conv_sizes *n)
{
    return is_wide(n) && saves_enough(n);
}

struct planes winograd_planes(const struct winograd *winograd, float *data, int64_t channels)
{
    int64_t stride = channels < 128 ? round_up(channels, winograd->simd->lanes) : odd_lines(channels);
    return (struct planes){ data, stride, winograd->plane_floats };
}

struct winograd winograd_new(const struct simd *simd, struct carver *carver, const struct conv_sizes *n)
{
    struct winograd it = { simd, *n, divide_up(n->out_width, square_side(n)), .squares = count_squares(n) };
    it.stack = MIN(MAX(chunk_max(n) / it.squares, 1), n->images);
    it.chunk = round_up(chunk_max(n), simd->tile_rows);
    it.plane_floats = odd_lines(it.chunk * winograd_planes(&it, NULL, MAX(n->channels, n->filters)).row_stride);
    it.weights.plane_stride = odd_lines(simd_panels_floats(simd, n->channels, n->filters));
    it.weights.data = carver ? CARVE(carver, WINOGRAD_PLANES * it.weights.plane_stride, float) : NULL;
    return it;
}

static struct panels weights_at(const struct winograd *it, int64_t plane)
{
    return simd_panels(it->simd, it->weights.data + plane * it->weights.plane_stride, it->n.channels, it->n.filters);
}

struct weights_job {
    const struct winograd *winograd;
    const float *w;
    bool reversed;
};

/* A task takes some channels. It packs their cells into the first planes, and transforms them there. */
static void weights_share(const void *context, int task, struct range share)
{
    (void)task;
    const struct weights_job *job = context;
    const struct winograd *it = job->winograd;
    const int64_t channels = it->n.channels, filters = it->n.filters, cells = it->n.size * it->n.size;
    const enum transform transform = is_wide(&it->n) ? POINTS_FROM_WIDE_WINDOW : POINTS_FROM_WINDOW;
    for (struct range some = { .end = share.first }; range_next(&some, share.end, SIMD_LANES_MAX);) {
        struct panels first = weights_at(it, 0);
        for (int cell = 0; cell < cells; cell++) {
            const float *w = job->w + (job->reversed ? cells - 1 - cell : cell) * channels * filters;
            struct matrix from = job->reversed ? (struct matrix){ w + some.first, 1, channels }
                                               : (struct matrix){ w + some.first * filters, filters, 1 };
            struct panels to = weights_at(it, cell);
            to.data += some.first * to.row_stride;
            it->simd->pack(to, from, range_length(some), filters);
        }
        for (int64_t filter = 0; filter < filters; filter += first.width) {
            float *data = first.data + filter * channels + some.first * first.row_stride;
            struct patch points = planes_patch(data, it->weights.plane_stride, WINOGRAD_POINTS);
            struct patch window = planes_patch(data, it->weights.plane_stride, (int)it->n.size);
            it->simd->transform[transform](&points, &window, NULL, range_length(some) * first.row_stride);
        }
    }
}

void winograd_set_weights(const struct cpu *cpu, const struct winograd *winograd, const float *w, bool reversed)
{
    double work = (double)winograd->weights.plane_stride * WINOGRAD_PLANES * WORK_PER_ELEMENT;
    cpu_share(cpu, cpu_tasks(cpu, work, divide_up(winograd->n.channels, SIMD_LANES_MAX)), winograd->n.channels,
              SIMD_LANES_MAX, weights_share, &(struct weights_job){ winograd, w, reversed });
}

void winograd_prepare(const struct cpu *cpu, const struct call *call, struct winograd *winograd)
{
    struct planes *weights = &winograd->weights;
    if (cpu_must_pack(cpu, call, PACKED_WINOGRAD, WINOGRAD_PLANES * weights->plane_stride, &weights->data))
        winograd_set_weights(cpu, winograd, call->stages[0].in[1].data, false);
}

bool winograd_next_chunk(const struct winograd *winograd, struct range *chunk, int64_t images)
{
    int64_t squares = images * winograd->squares;
    return range_next(chunk, squares, even_part(squares, chunk_max(&winograd->n), winograd->simd->tile_rows));
}

/* A bit for each of the places from `first` on that is from 0 to `end`. */
static unsigned places_within(int64_t first, int64_t end)
{
    return ((1u << MIN(MAX(end - first, 0), WINOGRAD_POINTS)) - 1) & ~0u << MAX(-first, 0);
}

void winograd_transform(const struct winograd *winograd, enum transform transform, struct planes planes,
                        const float *images, const float *bias, struct range chunk)
{
    const struct conv_sizes *n = &winograd->n;
    const bool inputs = transform == POINTS_FROM_INPUTS,
               back = transform == POINTS_TO_OUTPUTS || transform == POINTS_TO_WIDE_OUTPUTS;
    const int64_t height = inputs ? n->height : n->out_height, width = inputs ? n->width : n->out_width;
    const int64_t channels = inputs ? n->channels : n->filters, padding = inputs ? n->padding : 0,
                  side = square_side(n);
    struct patch points = planes_patch(planes.data, planes.plane_stride, WINOGRAD_POINTS);
    struct patch pixels = { (float *)images, .row_stride = width * channels, .column_stride = channels };
    for (int64_t square = chunk.first; square < chunk.end;) {
        int64_t image = square / winograd->squares, place = square % winograd->squares;
        int64_t top = place / winograd->across * side - padding;
        pixels.rows = places_within(top, height);
        for (int64_t i = place % winograd->across; i < winograd->across && square < chunk.end; i++, square++) {
            int64_t left = i * side - padding;
            pixels.columns = places_within(left, width);
            pixels.origin = ((image * height + top) * width + left) * channels;
            winograd->simd->transform[transform](back ? &pixels : &points, back ? &points : &pixels, bias, channels);
            points.origin += planes.row_stride;
        }
    }
}

int64_t winograd_work(const struct winograd *winograd, int64_t images)
{
    const struct conv_sizes *n = &winograd->n;
    return images * winograd->squares * WINOGRAD_PLANES * n->channels * divide_up(n->filters, winograd->simd->lanes);
}

/* Each plane of outputs takes the place of the plane of inputs before it, which is still in the nearest cache. */
void winograd_convolve(const struct winograd *winograd, float *scratch, float *y, const float *x, const float *bias,
                       int64_t images, struct ahead *ahead)
{
    const struct planes in = winograd_planes(winograd, scratch + winograd->plane_floats, winograd->n.channels);
    const struct planes out = winograd_planes(winograd, scratch, winograd->n.filters);
    for (struct range chunk = { 0 }; winograd_next_chunk(winograd, &chunk, images);) {
        winograd_transform(winograd, POINTS_FROM_INPUTS, in, x, NULL, chunk);
        for (int64_t plane = 0; plane < WINOGRAD_PLANES; plane++)
            winograd->simd->multiply(&(struct product){
                .rows = range_length(chunk),
                .columns = winograd->n.filters,
                .depth = winograd->n.channels,
                .a = in.data + plane * in.plane_stride,
                .a_rows = { in.row_stride },
                .a_steps = { 1 },
                .b = weights_at(winograd, plane),
                .c = out.data + plane * out.plane_stride,
                .c_rows = { out.row_stride },
                .ahead = ahead,
            });
        winograd_transform(winograd, is_wide(&winograd->n) ? POINTS_TO_WIDE_OUTPUTS : POINTS_TO_OUTPUTS, out, y, bias,
                           chunk);
    }
}
