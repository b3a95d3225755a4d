#include "cpu/canvas.h"

#include <string.h>

struct canvas canvas_of(const struct simd *simd, struct conv_sizes n)
{
    int64_t row_stride = (n.width + 2 * n.padding) * n.channels;
    return (struct canvas){
        .n = n,
        .row_stride = row_stride,
        .floats = (n.height + 2 * n.padding) * row_stride + simd->lanes,
        .run = n.size * n.channels,
        .taps = n.size * n.size * n.channels,
        .pixels = n.out_height * n.out_width,
        .filter_stride = round_up(n.filters, simd->lanes),
    };
}

int canvas_tasks(const struct cpu *cpu, const struct canvas *canvas)
{
    double work = (double)canvas->n.images * canvas->pixels * canvas->taps * canvas->filter_stride;
    return cpu_tasks(cpu, work, canvas->n.images);
}

static int64_t row_start(const struct canvas *canvas, int64_t row)
{
    return (row + canvas->n.padding) * canvas->row_stride + canvas->n.padding * canvas->n.channels;
}

void canvas_put(const struct canvas *canvas, float *to, const float *batch, int64_t image)
{
    int64_t height = canvas->n.height, length = canvas->n.width * canvas->n.channels;
    for (int64_t row = 0; row < height; row++)
        memcpy(to + row_start(canvas, row), batch + (image * height + row) * length, length * sizeof *to);
}

void canvas_take(const struct canvas *canvas, float *batch, int64_t image, const float *from)
{
    int64_t height = canvas->n.height, length = canvas->n.width * canvas->n.channels;
    for (int64_t row = 0; row < height; row++)
        memcpy(batch + (image * height + row) * length, from + row_start(canvas, row), length * sizeof *from);
}

void canvas_list_pixels(const struct canvas *canvas, int64_t *windows, int64_t *outputs)
{
    const struct conv_sizes *n = &canvas->n;
    for (int64_t i = 0; i < canvas_list_length(canvas->pixels); i++) {
        int64_t pixel = MIN(i, canvas->pixels - 1);
        windows[i] = (pixel / n->out_width * canvas->row_stride + pixel % n->out_width * n->channels) * n->stride;
        outputs[i] = pixel * canvas->filter_stride;
    }
}
