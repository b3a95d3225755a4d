/* The `data` section of a model file. docs/data.md describes it. */
#pragma once

#include "samples/source.h"
#include "samples/split.h"
#include "yml/yml.h"

enum data_streaming { DATA_STREAM_AUTO, DATA_STREAM_ALWAYS, DATA_STREAM_NEVER };

struct data_spec {
    const struct format *format;
    const void *settings; /* the format's own */
    struct {
        struct source *items;
        size_t count; /* 0 for the test set, if it is held out of the training data */
    } sources[PART_COUNT];
    struct split split;
    int64_t shuffle_window; /* in samples; 0 leaves it to the feed */
    enum data_streaming streaming;
    enum labels_wanted wanted; /* for whoever knows the loss to set; it starts as LABELS_CLASSES */
};

/* Reads `data` in the model file's `root`, and touches no other file. The spec lives in `arena`. */
MUST_USE struct err *data_spec_read(struct arena *arena, const struct yml *root, struct data_spec *spec);
/* NULL if there is none of that name. */
const struct format *data_format(const char *name);
