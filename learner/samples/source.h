/* What a model file says of its data, in terms that every format shares. */
#pragma once

/* A file or folder, and the field that it holds if it holds only one. */
struct source {
    const char *field, *path;
};

/* What the loss can take, which settles whether a label of 3 is a class or an amount. */
enum labels_wanted {
    LABELS_CLASSES,
    LABELS_TARGETS,
    LABELS_BINARY, /* one of two classes, or targets from 0 to 1 */
};
