/* An image as a folder. podman pulls it, stores it and mounts it, but runs nothing: the container is our own bundle,
 * and so is isolated, limited and watched just as any other. */
#pragma once

#include "launcher/plan.h"

#define IMAGE_ENGINE "podman"

struct image {
    const char *root; /* its files, under a layer that takes the container's mount points */
    const char *const *env;
};

/* Keeps the runner informed. An ordinary user must be under `podman unshare`. The image cannot be removed from
 * podman's storage until the learner's `folder` is given to image_release. */
MUST_USE struct err *image_mount(struct arena *arena, const char *folder, const struct plan *plan, struct image *out);
/* Removes from that layer each link that is at one of the bundle's `mounts`, or on the way to it. runc would follow it:
 * out of the image as it fills /dev, and elsewhere so that one mount hides another, or the shim. */
MUST_USE struct err *image_clear_links(const char *root, const json_t *mounts);
/* Does nothing if the folder holds no image. It may have been moved. */
MUST_USE struct err *image_release(const char *folder);
