/* A trained model on a device, applied to samples that the host holds. */
#pragma once

#include "samples/samples.h"
#include "trained/trained.h"

struct predictor {
    struct schema *schema;
    int64_t batch_size;
    struct shape output; /* of one sample */
    void **inputs;       /* room for a batch of each, as samples_read() fills it */
    float *outputs;      /* of the last run */

    /* The rest is private. */
    struct arena *arena;
    struct session *session;
    struct program *program;
    struct value *tables[SCHEMA_INPUTS_MAX], *rows, *scores;
};

/* Borrows `trained` and `device`. */
MUST_USE struct err *predictor_new(const struct trained *trained, struct device *device, int64_t batch_size,
                                   struct predictor **predictor);
void predictor_free(struct predictor *predictor);
DEFINE_AUTO(predictor)

/* Turns `inputs` into `outputs`. A sample's outputs do not depend on the others, so those that are not needed may hold
 * what they held before. Allocates nothing. ERR_INVALID if one of the first `count` has an output that is not finite.
 */
MUST_USE struct err *predictor_run(struct predictor *predictor, int64_t count);
