/* The names of container images: [REGISTRY/]REPOSITORY[:TAG][@DIGEST]. */
#pragma once

#include "base/arena.h"

enum { IMAGE_TAG_MAX = 128, IMAGE_NAME_MAX = 512 };

/* A valid name starts with a letter or digit, so no program can take it for a flag. */
bool image_name_is_valid(const char *name);
bool image_tag_is_valid(const char *tag);
/* The name with its registry. One that names none is Docker Hub's, as it is to Docker and Kubernetes. */
const char *image_name_in_full(struct arena *arena, const char *name);
