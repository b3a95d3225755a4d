/* A trained model on a device, applied to samples that the host holds. */
#pragma once

#include "samples/samples.h"
#include "trained/trained.h"

enum batching {
    BATCHES_FULL, /* nearly every run has batch_size samples */
    /* Any number may come. There is a program for each power of two, as far as one that takes a processor some tenths
     * of a second, and they share their weights, of which a CPU also keeps packed copies. */
    BATCHES_ANY,
};

struct predictor {
    struct schema *schema;
    enum labels_wanted wanted;
    int64_t batch_size;  /* the most in one run */
    struct shape output; /* of one sample */
    void **inputs;       /* room for a batch of each, as samples_read() fills it */
    float *outputs;      /* of the last run */

    /* The rest is private. */
    struct arena *arena;
    struct device *device;
    struct session *session;
    struct sized *sizes; /* which ascend */
    size_t n_sizes;
};

/* Borrows `device`, for itself alone. With BATCHES_ANY, it may settle on a smaller `batch_size`. */
MUST_USE struct err *predictor_new(const struct trained *trained, struct device *device, int64_t batch_size,
                                   enum batching batching, struct predictor **predictor);
void predictor_free(struct predictor *predictor);
DEFINE_AUTO(predictor)

/* The most samples, of `waiting`, that it can run without working on padding. */
int64_t predictor_fit(const struct predictor *predictor, int64_t waiting);
/* Turns the first `count` of `inputs` into `outputs`. A sample's do not depend on what the others hold, but their
 * rounding may depend on how many those are. Allocates nothing. */
MUST_USE struct err *predictor_run(struct predictor *predictor, int64_t count);
/* Those of sample `index` in the last run. ERR_INVALID if one is not finite. */
MUST_USE struct err *predictor_outputs(const struct predictor *predictor, int64_t index, const float **outputs);

static inline void *predictor_input(const struct predictor *predictor, size_t field, int64_t index)
{
    return (char *)predictor->inputs[field] + index * field_bytes(&predictor->schema->fields[field]);
}
