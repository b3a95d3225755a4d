/* How a question becomes samples, which depends on what the model learnt from. */
#pragma once

#include "served/served.h"

struct manner {
    /* Sets `takes` and the inputs. */
    struct err *(*describe)(struct served *served);
    /* Sets `samples`, `steps` and `state`. */
    struct err *(*accept)(const struct served *served, struct question *question);
    /* Makes this step the predictor's sample `index`. */
    struct err *(*ask)(const struct served *served, struct question *question, int64_t step, int64_t index);
    /* Takes the outputs of a step, which the next one needs. NULL if steps are independent, and their outputs are kept.
     */
    void (*hear)(struct question *question, const float *outputs);
};

extern const struct manner manner_tensors, manner_rows, manner_prompts;

struct served_tensor *served_add_input(struct served *served, const char *name, enum datatype type, struct shape shape);
/* "a, b, c". */
const char *served_names(struct arena *arena, const struct served_tensor *tensors, size_t count);
/* For a number of steps that is over the limit. */
MUST_USE struct err *served_check_steps(const struct served *served, int64_t steps);
void outputs_describe(struct served *served);
