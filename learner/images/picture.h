/* A PNG or JPEG file as pixels of a given size. Any thread may call these. */
#pragma once

#include <stdio.h>

#include "base/err.h"
#include "graph/tensor.h"

enum { PICTURE_PIXELS_MAX = 1 << 27 };

/* Rows of grey or RGB pixels, as they are stored. */
struct picture {
    uint8_t *pixels; /* from malloc */
    int64_t height, width;
    int channels;
    int orientation; /* EXIF's, from 1 to 8 */
    int64_t room;    /* the most memory that decoding it may take */
};

/* These two go by its first bytes, whatever its name. */
bool picture_starts(const char *bytes, size_t count);
bool picture_is_file(const char *path);
/* Writes it upright and stretched to `shape`, which is (height, width, 1 or 3). What is transparent becomes white.
 * ERR_UNAVAILABLE, here and below, if decoding it would take more than `room` bytes. */
MUST_USE struct err *picture_load(const char *path, const struct shape *shape, int64_t room, uint8_t *to);
/* The same for a file's bytes. Its errors name neither a file nor a cure. */
MUST_USE struct err *picture_read(const char *bytes, size_t count, const struct shape *shape, int64_t room,
                                  uint8_t *to);
/* Its height and width when upright. */
MUST_USE struct err *picture_measure(const char *path, int64_t room, int64_t *height, int64_t *width);

/* The rest are for picture.c. A decoder's pixels are due to be freed even if it fails. */
MUST_USE struct err *picture_decode_png(FILE *file, struct picture *picture);
/* May shrink it, but leaves each side at least `least` long; 0 keeps its size. */
MUST_USE struct err *picture_decode_jpeg(FILE *file, int64_t least, struct picture *picture);
MUST_USE struct err *picture_check_size(int64_t height, int64_t width);
/* Once its size is set. The decoder needs `more_bytes` beside the pixels. */
MUST_USE struct err *picture_check_room(const struct picture *picture, int64_t more_bytes);
/* `tiff` is what follows "Exif\0\0". */
int picture_orientation(const uint8_t *tiff, size_t count);
/* Writes `picture`, which has its channels already, upright at the size of `shape`. */
void picture_resize(const struct picture *picture, const struct shape *shape, uint8_t *to);
