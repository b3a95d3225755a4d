#include <png.h>
#include <stdlib.h>

#include "images/picture.h"

static void fail(png_structp png, const char *message)
{
    *(struct err **)png_get_error_ptr(png) = err_new(ERR_INVALID, "the PNG data is cut off or damaged (%s)", message);
    png_longjmp(png, 1);
}

static void ignore_warning(png_structp png, const char *message)
{
    (void)png, (void)message;
}

/* libpng can do this too, but would bring the file's gamma into it, which is ignored for every other pixel. */
static void flatten(struct picture *picture)
{
    int colours = --picture->channels;
    const uint8_t *from = picture->pixels;
    uint8_t *to = picture->pixels;
    for (int64_t i = 0; i < picture->height * picture->width; i++, from += colours + 1) {
        int alpha = from[colours];
        for (int colour = 0; colour < colours; colour++)
            *to++ = (from[colour] * alpha + 255 * (255 - alpha) + 127) / 255;
    }
}

/* Holds nothing that a jump out of it would lose. */
static struct err *read_png(png_structp png, png_infop info, struct picture *picture)
{
    png_read_info(png, info);
    picture->height = png_get_image_height(png, info);
    picture->width = png_get_image_width(png, info);
    TRY(picture_check_size(picture->height, picture->width));
    png_set_expand(png);
    png_set_scale_16(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    picture->channels = png_get_channels(png, info);
    TRY(picture_check_room(picture, 0));
    int64_t row_bytes = picture->width * picture->channels;
    picture->pixels = memory_new(picture->height * row_bytes);
    for (int pass = 0; pass < passes; pass++)
        for (int64_t y = 0; y < picture->height; y++)
            png_read_row(png, picture->pixels + y * row_bytes, NULL);
    png_read_end(png, info);
    if (picture->channels % 2 == 0)
        flatten(picture);
    png_uint_32 count;
    png_bytep exif;
    if (png_get_eXIf_1(png, info, &count, &exif))
        picture->orientation = picture_orientation(exif, count);
    return NULL;
}

static void read_or_jump(png_structp png, png_infop info, struct picture *picture, struct err **err)
{
    if (setjmp(png_jmpbuf(png)) == 0)
        *err = read_png(png, info, picture);
}

struct err *picture_decode_png(FILE *file, struct picture *picture)
{
    struct err *err = NULL;
    png_structp png = memory_check(png_create_read_struct(PNG_LIBPNG_VER_STRING, &err, fail, ignore_warning));
    png_infop info = memory_check(png_create_info_struct(png));
    png_init_io(png, file);
    read_or_jump(png, info, picture, &err);
    png_destroy_read_struct(&png, &info, NULL);
    return err;
}
