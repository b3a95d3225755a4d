#include "images/picture.h" /* first, since jpeglib.h needs stdio.h */

#include <jpeglib.h>
#include <setjmp.h>
#include <string.h>

#include <jerror.h>

struct decoder {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jmp_buf escape;
    struct err *err;
};

static void fail(j_common_ptr jpeg)
{
    struct decoder *decoder = (struct decoder *)jpeg;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    decoder->err = err_new(ERR_INVALID, "the JPEG data is cut off, damaged or of a rare kind (%s)", message);
    longjmp(decoder->escape, 1);
}

/* libjpeg only warns of lost pixels, and makes them grey. Its other warnings are common in sound files. */
static void warn(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;
    if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE))
        fail(jpeg);
}

/* CMYK is stored inverted, as Adobe's programs write it. */
static void cmyk_to_rgb(struct picture *picture)
{
    const uint8_t *from = picture->pixels;
    uint8_t *to = picture->pixels;
    for (int64_t i = 0; i < picture->height * picture->width; i++, from += 4) {
        int black = from[3];
        for (int colour = 0; colour < 3; colour++)
            *to++ = (from[colour] * black + 127) / 255;
    }
    picture->channels = 3;
}

/* A progressive file is first held whole, at its full size. */
static int64_t coefficient_bytes(struct jpeg_decompress_struct *jpeg)
{
    int64_t blocks = 0;
    for (int i = 0; i < jpeg->num_components; i++)
        blocks += (int64_t)jpeg->comp_info[i].height_in_blocks * jpeg->comp_info[i].width_in_blocks;
    return jpeg_has_multiple_scans(jpeg) ? blocks * (int64_t)sizeof(JBLOCK) : 0;
}

/* Holds nothing that a jump out of it would lose. */
static struct err *read_jpeg(struct jpeg_decompress_struct *jpeg, FILE *file, int64_t least, struct picture *picture)
{
    jpeg_create_decompress(jpeg);
    jpeg_stdio_src(jpeg, file);
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(jpeg, TRUE);
    TRY(picture_check_size(jpeg->image_height, jpeg->image_width));
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (marker->data_length > 6 && memcmp(marker->data, "Exif\0", 6) == 0)
            picture->orientation = picture_orientation(marker->data + 6, marker->data_length - 6);
    int64_t side = MIN(jpeg->image_height, jpeg->image_width);
    while (least > 0 && jpeg->scale_denom < 8 && side / (2 * jpeg->scale_denom) >= least)
        jpeg->scale_denom *= 2;
    jpeg_calc_output_dimensions(jpeg);
    picture->height = jpeg->output_height;
    picture->width = jpeg->output_width;
    picture->channels = jpeg->output_components;
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return err_new(ERR_INVALID, "its colours are not grey, RGB or CMYK");
    TRY(picture_check_room(picture, coefficient_bytes(jpeg)));
    jpeg_start_decompress(jpeg);
    int64_t row_bytes = picture->width * picture->channels;
    picture->pixels = memory_new(picture->height * row_bytes);
    while (jpeg->output_scanline < jpeg->output_height)
        jpeg_read_scanlines(jpeg, &(JSAMPROW){ picture->pixels + jpeg->output_scanline * row_bytes }, 1);
    if (jpeg->out_color_space == JCS_CMYK)
        cmyk_to_rgb(picture);
    return NULL;
}

static void read_or_jump(struct decoder *decoder, FILE *file, int64_t least, struct picture *picture)
{
    if (setjmp(decoder->escape) == 0)
        decoder->err = read_jpeg(&decoder->jpeg, file, least, picture);
}

struct err *picture_decode_jpeg(FILE *file, int64_t least, struct picture *picture)
{
    struct decoder decoder = { 0 };
    decoder.jpeg.err = jpeg_std_error(&decoder.errors);
    decoder.errors.error_exit = fail;
    decoder.errors.emit_message = warn;
    read_or_jump(&decoder, file, least, picture);
    jpeg_destroy_decompress(&decoder.jpeg);
    return decoder.err;
}
