/* Folders of PNG and JPEG files as samples, with a folder for each class. The one input is `images`. */
#pragma once

#include "samples/format.h"

extern const struct format format_images;

/* Whether `schema` takes one image, whatever format it was learnt from. */
bool images_take_one(const struct schema *schema);
/* Whether it does, and `path` is a folder or an image. */
bool images_can_encode(const struct schema *schema, const char *path);
