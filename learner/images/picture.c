#include "images/picture.h"

#include <inttypes.h>
#include <libexif/exif-data.h>
#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

#define AUTO_PICTURE __attribute__((cleanup(release))) struct picture

enum { MAGIC_BYTES = 4 };
enum encoding { ENCODING_OTHER, ENCODING_PNG, ENCODING_JPEG };

static void release(struct picture *picture)
{
    free(picture->pixels);
}

static enum encoding encoding_of(const char *bytes, size_t count)
{
    if (count >= MAGIC_BYTES && memcmp(bytes, "\x89PNG", 4) == 0)
        return ENCODING_PNG;
    return count >= MAGIC_BYTES && memcmp(bytes, "\xff\xd8\xff", 3) == 0 ? ENCODING_JPEG : ENCODING_OTHER;
}

static enum encoding find_encoding(FILE *file)
{
    char magic[MAGIC_BYTES];
    size_t count = fread(magic, 1, sizeof magic, file);
    rewind(file);
    return encoding_of(magic, count);
}

bool picture_starts(const char *bytes, size_t count)
{
    return encoding_of(bytes, count) != ENCODING_OTHER;
}

bool picture_is_file(const char *path)
{
    FILE *file = fopen(path, "rbe");
    bool known = file && find_encoding(file) != ENCODING_OTHER;
    if (file)
        fclose(file);
    return known;
}

struct err *picture_check_size(int64_t height, int64_t width)
{
    if (height * width > PICTURE_PIXELS_MAX)
        return err_new(ERR_INVALID, "it is %" PRId64 "x%" PRId64 ", over the limit of %d pixels", height, width,
                       PICTURE_PIXELS_MAX);
    return NULL;
}

struct err *picture_check_room(const struct picture *picture, int64_t more_bytes)
{
    int64_t needed =
        picture->height * picture->width * MAX(picture->channels, 3) + more_bytes; /* grey may become RGB */
    if (needed <= picture->room)
        return NULL;
    AUTO(arena) scratch = arena_new();
    return err_new(ERR_UNAVAILABLE, "decoding it needs %s of memory, and only %s is to spare",
                   text_from_bytes(scratch, needed), text_from_bytes(scratch, picture->room));
}

int picture_orientation(const uint8_t *tiff, size_t count)
{
    AUTO_BUF marked = { 0 };
    buf_append(&marked, "Exif\0", 6);
    buf_append(&marked, tiff, count);
    ExifData *data = memory_check(exif_data_new_from_data((const uint8_t *)marked.data, marked.length));
    const ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    bool usable = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2;
    int orientation = usable ? exif_get_short(entry->data, exif_data_get_byte_order(data)) : 1;
    exif_data_unref(data);
    return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

/* Closes the file. */
static struct err *decode_file(FILE *file, int64_t least, int64_t room, struct picture *picture)
{
    enum encoding encoding = find_encoding(file);
    *picture = (struct picture){ .orientation = 1, .room = room };
    struct err *err = encoding == ENCODING_PNG    ? picture_decode_png(file, picture)
                      : encoding == ENCODING_JPEG ? picture_decode_jpeg(file, least, picture)
                                                  : err_new(ERR_INVALID, "it is neither a PNG nor a JPEG file");
    fclose(file);
    return err;
}

static struct err *decode(const char *path, int64_t least, int64_t room, struct picture *picture)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return err_errno("cannot open %s", path);
    AUTO(err) err = decode_file(file, least, room, picture);
    if (err_is(err, ERR_UNAVAILABLE))
        return err_new(err->kind, "%s: %s; shrink the image, or give the job more memory", path, err->message);
    return err ? err_new(ERR_INVALID, "%s: %s; replace the file, or remove it", path, err->message) : NULL;
}

/* Grey is the luma of ITU-R 601, as in Pillow and OpenCV. */
static void set_channels(struct picture *picture, int channels)
{
    int64_t count = picture->height * picture->width;
    if (channels < picture->channels) {
        const uint8_t *rgb = picture->pixels;
        for (int64_t i = 0; i < count; i++, rgb += 3)
            picture->pixels[i] = (19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + 0x8000) >> 16;
    } else if (channels > picture->channels) {
        picture->pixels = memory_resize(picture->pixels, 3 * count);
        for (int64_t i = count; i-- > 0;)
            memset(picture->pixels + 3 * i, picture->pixels[i], 3);
    }
    picture->channels = channels;
}

static int64_t least_side(const struct shape *shape)
{
    return 2 * MAX(shape->dims[0], shape->dims[1]);
}

static void fit(struct picture *picture, const struct shape *shape, uint8_t *to)
{
    set_channels(picture, (int)shape->dims[2]);
    picture_resize(picture, shape, to);
}

struct err *picture_load(const char *path, const struct shape *shape, int64_t room, uint8_t *to)
{
    AUTO_PICTURE picture = { 0 };
    TRY(decode(path, least_side(shape), room, &picture));
    fit(&picture, shape, to);
    return NULL;
}

struct err *picture_read(const char *bytes, size_t count, const struct shape *shape, int64_t room, uint8_t *to)
{
    AUTO_PICTURE picture = { 0 };
    TRY(decode_file(memory_check(fmemopen((char *)bytes, count, "rb")), least_side(shape), room, &picture));
    fit(&picture, shape, to);
    return NULL;
}

struct err *picture_measure(const char *path, int64_t room, int64_t *height, int64_t *width)
{
    AUTO_PICTURE picture = { 0 };
    TRY(decode(path, 0, room, &picture));
    bool turned = picture.orientation > 4;
    *height = turned ? picture.width : picture.height;
    *width = turned ? picture.height : picture.width;
    return NULL;
}
