/* What imported_open() makes of a file: its nodes as steps, and its tensors as the edges between them. */
#pragma once

#include "import/imported.h"
#include "import/module.h"

struct edge {
    const char *name;
    size_t index;
    const struct step *maker;  /* NULL for an input or an initializer */
    const struct step *reader; /* one of them */
    int n_readers;             /* of its elements; the model's output counts as one */
    bool measured;             /* its shape is read */
    bool varies;               /* with the samples or with training; else it is known when a graph is built */

    /* The rest are an initializer's. */
    Onnx__TensorProto *stored;
    bool named;     /* as the module names it, and so to be saved */
    bool parameter; /* as far as can be told, and not a buffer or a constant */
    const char **aliases;
    size_t n_aliases;
};

struct step {
    Onnx__NodeProto *node;
    const struct rule *rule;
    const char *name;
    struct edge **in, **out; /* as many as the node has; NULL for one that is left out */
};

struct imported {
    struct arena *arena;
    const char *path;
    Onnx__ModelProto *model; /* with its tensors' names restored */
    struct module module;
    bool renamed; /* some of them were found from its nodes' names, which may leave a container out */
    int64_t opset;
    struct edge *edges, *output;
    size_t n_edges;
    struct step *steps; /* those that the output needs, in order */
    size_t n_steps;
    struct edge *inputs[IMPORTED_INPUTS_MAX];
    const Onnx__TypeProto__Tensor *input_types[IMPORTED_INPUTS_MAX];
    size_t n_inputs;
    int64_t samples; /* in the batch that its shapes are of */
    bool dynamic;    /* it names no size, so that one is made up */
    uint32_t checksum;
    int64_t bytes;
    const char **warnings;
    size_t n_warnings;
};

static inline bool edge_is_needed(const struct edge *edge)
{
    return edge->n_readers > 0 || edge->measured;
}

static inline struct edge *step_input(const struct step *step, size_t place)
{
    return place < step->node->n_input ? step->in[place] : NULL;
}

/* The step of this type that makes `edge`, or that alone reads it; else NULL. `edge` may be NULL. */
const struct step *edge_maker(const struct edge *edge, const char *type);
const struct step *edge_sole_reader(const struct edge *edge, const char *type);
/* Of a step with two inputs, the one that is not `edge`. */
struct edge *step_other(const struct step *step, const struct edge *edge);
/* The initializer that `edge` is, perhaps after a transposition, which is then noted; else NULL. */
struct edge *edge_source(struct edge *edge, bool *turned);

/* The stages of opening, in their order. */

/* names.c: rewrites the model so that it has the module's tensors under their names, as far as it tells them. */
void file_restore_names(struct imported *file);
/* edges.c: sets the edges, steps, inputs and output from the model. */
MUST_USE struct err *file_connect(struct imported *file);
/* kinds.c: tells parameters from buffers and constants, and refuses at once every operator that cannot be had. */
MUST_USE struct err *file_classify(struct imported *file);
/* warnings.c: warns of what the export has lost. */
void file_note_losses(struct imported *file);
/* save.c: sets the checksum and the bytes. */
void file_measure(struct imported *file);
