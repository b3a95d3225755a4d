/* A trained model as it is served: what it takes, in the form in which people have it, and what it gives. */
#pragma once

#include "served/question.h"

enum {
    SERVED_OUTPUTS_MAX = 4,
    SERVED_VALUES_MAX = 1 << 22, /* of the model's outputs, for one request */
};

struct served;

/* Fills in the elements of an output, for a question that has been answered. */
typedef void output_maker(const struct served *served, const struct question *question, struct payload *payload);

/* An input or an output. */
struct served_tensor {
    const char *name;
    enum datatype type;
    struct shape shape;   /* of one sample */
    const json_t *values; /* of an input: its categories, or NULL */
    output_maker *make;   /* of an output */
};

struct served {
    struct arena *arena;
    struct predictor *predictor;
    const struct manner *manner;
    const char *takes; /* "rows", "image", "text" or "tensors" */
    int64_t steps_max; /* for one request */
    struct served_tensor *inputs, outputs[SERVED_OUTPUTS_MAX];
    size_t n_inputs, n_outputs;
    const struct served_tensor *gist; /* the output for a protocol that has room for only one */
    const char **gist_names;          /* what the places along its last axis stand for */
    size_t n_gist_names;
    struct typist *typist; /* if it takes rows */
};

/* Borrows `predictor`. */
MUST_USE struct err *served_new(struct predictor *predictor, int64_t steps_max, struct served **served);
void served_free(struct served *served);
DEFINE_AUTO(served)

/* Checks the names, shapes and limits of what is asked, and makes room for its answer. The values themselves are
 * checked as each sample joins a batch. */
MUST_USE struct err *served_accept(const struct served *served, struct question *question);
/* ERR_INVALID names those that there are. */
MUST_USE struct err *served_find_output(const struct served *served, const char *name,
                                        const struct served_tensor **output);
/* It lives in the question's arena. */
struct payload served_answer(const struct served *served, const struct question *question,
                             const struct served_tensor *output);
