/* Labelled images, for training or for testing. Opening reads only their shape, so that a model can be checked and its
 * memory reserved first; the bytes then stream to where they will live, with no copy of the whole on the way. */
#pragma once

#include "base/err.h"
#include "graph/tensor.h"

enum {
    DATASET_SAMPLES_MAX = INT32_MAX,
    DATASET_SAMPLE_BYTES_MAX = 1 << 26,
};

/* Names of files. One that is missing is also looked for with ".gz" added or removed. */
struct dataset_files {
    const char *images, *labels;
};

struct dataset {
    int64_t samples;
    struct shape sample; /* (features), or (height, width, channels) */
    struct idx *images, *labels;
};

enum dataset_table { DATASET_IMAGES, DATASET_LABELS };
typedef struct err *dataset_sink(void *context, enum dataset_table table, size_t offset, const uint8_t *bytes,
                                 size_t count);

/* Names that are not absolute are relative to `folder`. ERR_NOT_FOUND or ERR_INVALID, with the file and the cure. */
MUST_USE struct err *dataset_open(const char *folder, const struct dataset_files *files, struct dataset **dataset);
void dataset_free(struct dataset *dataset);
DEFINE_AUTO(dataset)

/* ERR_INVALID unless a model of one can be given the samples of the other. */
MUST_USE struct err *dataset_check_alike(const struct dataset *train, const struct dataset *test);
/* Gives every byte of both tables to `sink`, once. ERR_INVALID for a damaged file or a label of `classes` or more. */
MUST_USE struct err *dataset_load(struct dataset *dataset, int64_t classes, dataset_sink *sink, void *context);
