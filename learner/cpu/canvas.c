#include "cpu/canvas.h"

#include <string.h>

int conv_tasks(const struct cpu *cpu, const struct conv_sizes *n)
{
    double outputs =
        (double)(n->images * n->out_height * n->out_width) * (double)round_up(n->filters, cpu->simd->lanes);
    int64_t taps = n->size * n->size * n->channels / n->groups;
    return cpu_tasks(cpu, outputs * (double)(taps + WORK_PER_ELEMENT), n->images);
}

static void fill_lists(const struct canvas *canvas)
{
    const struct conv_sizes *n = &canvas->n;
    int64_t *window = canvas->windows, *place = canvas->places, channels = n->channels / n->groups;
    for (int64_t image = 0; image < canvas->stack; image++)
        for (int64_t row = 0; row < n->out_height; row++)
            for (int64_t column = 0; column < n->out_width; column++)
                *window++ =
                    image * canvas->image_floats + (row * canvas->row_stride + column * n->channels) * n->stride;
    for (int64_t row = 0; row < n->size; row++)
        for (int64_t column = 0; column < n->size; column++)
            for (int64_t channel = 0; channel < channels; channel++)
                *place++ = row * canvas->row_stride + column * n->channels + channel;
}

struct canvas canvas_around(const struct conv_sizes *n, int64_t stack)
{
    struct canvas canvas = { *n, stack, .row_stride = (n->width + 2 * n->padding) * n->channels };
    canvas.image_floats = (n->height + 2 * n->padding) * canvas.row_stride;
    canvas.floats = n->padding > 0 ? stack * canvas.image_floats : 0;
    return canvas;
}

struct canvas canvas_new(struct carver *carver, const struct conv_sizes *n, int64_t stack_max)
{
    int64_t pixels = n->out_height * n->out_width;
    struct canvas canvas = canvas_around(n, MIN(MAX(CANVAS_BAND / pixels, 1), stack_max));
    canvas.pixels = pixels;
    canvas.taps = n->size * n->size * n->channels / n->groups;
    canvas.filters = n->filters / n->groups;
    canvas.depthwise = n->groups > 1 && n->groups == n->channels && n->groups == n->filters;
    canvas.windows = CARVE(carver, canvas.stack * canvas.pixels, int64_t);
    canvas.places = CARVE(carver, canvas.taps, int64_t);
    if (carver->base)
        fill_lists(&canvas);
    return canvas;
}

static int64_t row_start(const struct canvas *canvas, int64_t image, int64_t row)
{
    const struct conv_sizes *n = &canvas->n;
    return image * canvas->image_floats + (row + n->padding) * canvas->row_stride + n->padding * n->channels;
}

const float *canvas_put(const struct canvas *canvas, float *to, const float *batch, struct range images)
{
    int64_t height = canvas->n.height, length = canvas->n.width * canvas->n.channels;
    batch += images.first * height * length;
    if (canvas->floats == 0)
        return batch;
    for (int64_t image = 0; image < range_length(images); image++)
        for (int64_t row = 0; row < height; row++, batch += length)
            memcpy(to + row_start(canvas, image, row), batch, length * sizeof *to);
    return to;
}

void canvas_take(const struct canvas *canvas, float *batch, struct range images, const float *from)
{
    int64_t height = canvas->n.height, length = canvas->n.width * canvas->n.channels;
    batch += images.first * height * length;
    for (int64_t image = 0; image < range_length(images); image++)
        for (int64_t row = 0; row < height; row++, batch += length)
            memcpy(batch, from + row_start(canvas, image, row), length * sizeof *from);
}
