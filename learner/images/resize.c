/* A triangle filter that widens as the picture shrinks, so that every pixel counts: Pillow's BILINEAR. */
#include <math.h>
#include <string.h>

#include "images/picture.h"

/* What one pixel of the result takes from a line of the source. */
struct taps {
    int64_t first, count;
    float *weights;
};

static struct taps *new_taps(struct arena *arena, int64_t from, int64_t to)
{
    double scale = (double)from / (double)to, reach = fmax(scale, 1);
    int64_t most = 2 * (int64_t)ceil(reach) + 1;
    struct taps *all = ARENA_NEW(arena, struct taps, to);
    float *weights = ARENA_NEW(arena, float, most *to);
    for (int64_t i = 0; i < to; i++, weights += most) {
        double centre = ((double)i + 0.5) * scale, sum = 0;
        int64_t first = MAX(lround(centre - reach), 0), count = MIN(lround(centre + reach), from) - first;
        for (int64_t j = 0; j < count; j++)
            sum += weights[j] = (float)fmax(1 - fabs((double)(first + j) + 0.5 - centre) / reach, 0);
        for (int64_t j = 0; j < count; j++)
            weights[j] /= (float)sum;
        all[i] = (struct taps){ first, count, weights };
    }
    return all;
}

static void blend_rows(const struct picture *picture, const struct taps *taps, float *restrict row)
{
    int64_t length = picture->width * picture->channels;
    memset(row, 0, length * sizeof *row);
    for (int64_t j = 0; j < taps->count; j++) {
        const uint8_t *restrict source = picture->pixels + (taps->first + j) * length;
        for (int64_t x = 0; x < length; x++)
            row[x] += taps->weights[j] * (float)source[x];
    }
}

static void blend_pixel(const float *row, int channels, const struct taps *taps, uint8_t *to)
{
    for (int channel = 0; channel < channels; channel++) {
        float sum = 0.5f;
        for (int64_t j = 0; j < taps->count; j++)
            sum += taps->weights[j] * row[(taps->first + j) * channels + channel];
        to[channel] = (uint8_t)sum;
    }
}

void picture_resize(const struct picture *picture, const struct shape *shape, uint8_t *to)
{
    /* Which of the stored axes run backwards; from 5 on, the stored rows are the upright columns. */
    static const struct {
        bool y, x;
    } reversed[] = { [2] = { 0, 1 }, { 1, 1 }, { 1, 0 }, { 0, 0 }, { 1, 0 }, { 1, 1 }, { 0, 1 } };
    bool turned = picture->orientation > 4;
    int64_t height = shape->dims[turned], width = shape->dims[!turned];
    AUTO(arena) scratch = arena_new();
    const struct taps *down = new_taps(scratch, picture->height, height),
                      *across = new_taps(scratch, picture->width, width);
    float *row = ARENA_NEW(scratch, float, picture->width * picture->channels);
    for (int64_t y = 0; y < height; y++) {
        blend_rows(picture, &down[y], row);
        int64_t to_y = reversed[picture->orientation].y ? height - 1 - y : y;
        for (int64_t x = 0; x < width; x++) {
            int64_t to_x = reversed[picture->orientation].x ? width - 1 - x : x;
            int64_t place = turned ? to_x * height + to_y : to_y * width + to_x;
            blend_pixel(row, picture->channels, &across[x], to + place * picture->channels);
        }
    }
}
