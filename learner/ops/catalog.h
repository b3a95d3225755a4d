/* What a model file can name: layers, losses and optimizers. Each is defined in the file of its op, together with the
 * settings that it takes, so the reader of model files knows none of them. */
#pragma once

#include "ops/shapes.h"

enum { SETTINGS_MAX = 8 };

struct setting {
    const char *name;
    double min, max;
    double fallback; /* when it is not required */
    bool required, whole;
    bool flag;                  /* true or false, which are 1 and 0 */
    bool names;                 /* of other layers or inputs, whose values become the layer's `others` */
    bool or_classes;            /* it may be the word `classes`, for as many as the data has */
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
    struct value *samples;       /* in a graph that trains, the i32 count of the samples that do not pad the batch */
    struct value *const *others; /* ends with NULL */
};

struct layer_type {
    struct form form;
    /* Applies the layer to the batch `x`. ERR_INVALID, with the cure, if its shape does not fit. */
    struct err *(*build)(struct graph *graph, const struct layer *layer, struct value *x, struct value **y);
    bool takes_ids; /* and not floats */
};

struct loss_type {
    struct form form;
    /* Gives the mean loss of a batch, as one float. It leaves out the labels that pad: see gather.h. */
    struct err *(*build)(struct graph *graph, struct value *output, struct value *labels, struct value **loss);
};

/* What an optimizer is told. */
struct update {
    const double *settings;
    struct value *learning_rate, *step;
    double clip_norm;    /* 0 for no clipping */
    struct value *scale; /* of every gradient, or NULL; gradients_apply() sets it */
};

struct optimizer_type {
    struct form form;
    void (*build)(struct graph *graph, const struct update *update, struct value *parameter);
};

/* Each list ends with NULL, and holds the `form` members of that type. */
extern const struct form *const catalog_layers[];
extern const struct form *const catalog_losses[];
extern const struct form *const catalog_optimizers[];
