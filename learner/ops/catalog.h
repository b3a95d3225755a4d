/* What a model file can name: layers, losses and optimizers. Each is defined in the file of its op, together with the
 * settings that it takes, so the reader of model files knows none of them. */
#pragma once

#include "base/err.h"
#include "graph/graph.h"

enum { SETTINGS_MAX = 6 };

struct setting {
    const char *name;
    double min, max;
    double fallback; /* when it is not required */
    bool required, whole;
    const char *const *choices; /* if not NULL, the value is the place of one of these words */
};

/* How a thing is written. The first setting may also stand alone, as in `dense: 100`. */
struct form {
    const char *name;
    const char *example;
    struct setting settings[SETTINGS_MAX + 1]; /* a NULL name ends them */
};

/* One use of a layer type in one graph. */
struct layer {
    const char *name;
    const double *settings; /* in the order of its form, each within its range */
    struct value *step;     /* the i64 number of the training step, from 1; NULL in a graph that does not train */
    uint64_t seed;
};

struct layer_type {
    struct form form;
    /* Applies the layer to `x`, whose first axis is the batch. ERR_INVALID, with the cure, if its shape does not fit.
     */
    struct err *(*build)(struct graph *graph, const struct layer *layer, struct value *x, struct value **y);
};

struct loss_type {
    struct form form;
    /* Gives the mean loss of a batch, as one float. A negative label marks a sample that only pads the batch. */
    struct err *(*build)(struct graph *graph, struct value *output, struct value *labels, struct value **loss);
};

/* What an optimizer is told. Its node reads (gradient, learning_rate, step) and updates (parameter, its state...). */
struct update {
    const double *settings;
    struct value *learning_rate, *step;
};

struct optimizer_type {
    struct form form;
    void (*build)(struct graph *graph, const struct update *update, struct value *parameter);
};

/* Each list ends with NULL, and holds the `form` members of that type. */
extern const struct form *const catalog_layers[];
extern const struct form *const catalog_losses[];
extern const struct form *const catalog_optimizers[];
