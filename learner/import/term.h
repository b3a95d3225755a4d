/* The turning of a file into a graph. Each edge becomes a term, which says where its elements are to be had. Terms that
 * are fixed are worked out at once; and the others give nodes only when term_place() finds them in the wrong order. */
#pragma once

#include "import/file.h"
#include "ops/curve.h"

enum term_kind {
    TERM_ABSENT,
    TERM_FIXED,  /* numbers that are known now */
    TERM_WEIGHT, /* an initializer, whose first use decides how it lies in the graph */
    TERM_VALUE,
    TERM_SCORES, /* a product that may yet turn out to be part of attention: see products.c */
};

/* How a weight starts, if it is to start anew. */
struct start {
    float mean, spread;
};

#define START_ZERO ((struct start){ 0, 0 })
#define START_ONE ((struct start){ 1, 0 })
#define START_SMALL ((struct start){ 0, 0.02f * sqrtf(3) }) /* as a model file's embeddings do */

/* As graph_parameter() has it. */
static inline struct start start_for_inputs(int64_t inputs)
{
    return (struct start){ 0, sqrtf(3 / (float)inputs) };
}

struct term {
    enum term_kind kind;
    struct view view;
    float scale;  /* that is yet to be applied; 1 if it is fixed */
    bool batched; /* each sample has its own; else all share one */
    union {
        struct literal fixed;
        struct {
            const struct edge *weight;
            struct start start;
        };
        struct value *value;
        struct {
            const struct term *factors; /* two */
            bool causal, softened;
        };
    };
};

/* An initializer in the graph. */
struct held {
    struct dims dims; /* which differ from the file's in a new head */
    bool frozen, anew;
    struct value *value; /* NULL before its first use */
    struct view view;    /* of the file's order, that `value` has */
};

struct lowering {
    const struct imported *file;
    const struct imported_batch *batch;
    struct graph *graph;
    struct arena *scratch;
    int64_t samples;    /* of the graph */
    struct term *terms; /* by edge, as are the next two */
    struct held *held;
    const struct term **doubles; /* see doubles.c; NULL for most */
    bool *taken_in;              /* by step: whether an earlier one has done its work */
    int64_t *ids_allowed;        /* by the batch's input: the rows of the shortest table that it looks up, or 0 */
    int64_t numbers_left;        /* that may yet be worked out */
    int64_t reads_left;          /* of constants' numbers, by steps */
    const struct step *step;
    const struct step *last; /* that, or a later one that it has taken in, whose result it gives */
};

static inline struct dims term_dims(const struct term *term)
{
    return term->view.dims;
}

static inline int term_rank(const struct term *term)
{
    return term->view.dims.rank;
}

static inline int64_t term_count(const struct term *term)
{
    return dims_count(&term->view.dims);
}

/* Of a fixed term. */
static inline double term_number(const struct term *term, int64_t element)
{
    return literal_at(&term->fixed, view_place(&term->view, element));
}

static inline const char *term_text(const struct lowering *to, const struct term *term)
{
    return dims_text(to->scratch, &term->view.dims);
}

MUST_USE struct err *term_check_dims(const struct lowering *to, const struct dims *dims);
MUST_USE __attribute__((returns_nonnull)) struct err *term_mixes_samples(void);

struct term term_of_literal(struct literal literal);
/* Counts numbers that are about to be worked out. */
MUST_USE struct err *term_spend(struct lowering *to, int64_t numbers);
/* A fixed term, whose `numbers` the caller fills. */
MUST_USE struct err *term_new_fixed(struct lowering *to, struct dims dims, bool real, struct term *term,
                                    double **numbers);
struct term term_scalar(struct lowering *to, double number);
/* `value`, which lies as `layout` says. */
struct term term_of_value(struct value *value, struct view layout, bool batched);
/* Whether it is fixed and has one element, which is then given. */
bool term_is_scalar(const struct term *term, double *number);
/* The same for any number of elements that are all equal. */
bool term_is_uniform(const struct term *term, double *number);
/* A row of its elements, without the repetitions of a broadcast. */
struct term term_distinct(const struct term *term);

/* Views. Each may first have to copy the term into an order in which it can be viewed so. */

MUST_USE struct err *term_reshape(struct lowering *to, struct term *term, struct dims dims);
MUST_USE struct err *term_align(struct lowering *to, struct term *term);
MUST_USE struct err *term_transpose(struct lowering *to, struct term *term, const int *order);
/* Swaps the last two axes. */
MUST_USE struct err *term_turn(struct lowering *to, struct term *term);
MUST_USE struct err *term_broadcast(struct lowering *to, struct term *term, struct dims dims);
/* The places must be within the axis. */
MUST_USE struct err *term_slice(struct lowering *to, struct term *term, int axis, int64_t first, int64_t count,
                                int64_t step);
/* The term's own layout, but with `size` elements along `axis`, which is made innermost. */
MUST_USE struct err *term_layout_along(struct lowering *to, struct term *term, int axis, int64_t size,
                                       struct view *layout);

/* Values. */

struct placing {
    struct view layout;
    bool batched;       /* if the term is not, each sample gets a copy */
    struct shape shape; /* if its rank is 0, any will do whose last axis is `width` */
    int64_t width;      /* 0 for any */
};

/* (samples, width) or (samples, rows, width), for what lies as `layout` says. */
struct shape placing_shape(const struct lowering *to, const struct view *layout, bool batched, int64_t width);
/* A value that holds the term as asked, which is its own if it lies so already. */
MUST_USE struct err *term_place(struct lowering *to, struct term term, struct placing placing, struct value **value);
/* The same for an op's weights, in the term's own order and with no axis of samples. An absent term gives NULL. */
MUST_USE struct err *term_place_weights(struct lowering *to, struct term term, struct shape shape, struct start start,
                                        struct value **value);
/* Makes it a dense value with no scale, in as nearly its present order as can be. */
MUST_USE struct err *term_settle(struct lowering *to, struct term *term);
/* Adds each element to the place that `places`, a view of the same dims, gives it in a term that lies as `layout`. */
MUST_USE struct err *term_collect(struct lowering *to, struct term *term, struct view places, struct view layout);

/* weights.c */

/* Gives the value of the weight that `term` views, with the file's order. But if it can lie as the view has it, with
 * this `shape`, it does, and the view becomes plain. `shape` may be NULL. */
MUST_USE struct err *weight_fetch(struct lowering *to, struct term *term, const struct shape *shape,
                                  struct value **value);
/* Fills `held` as the changes say. */
MUST_USE struct err *weights_plan(struct lowering *to, const struct imported_changes *changes);
/* Gives the graph every tensor of the module that it still lacks, so that all are saved. */
MUST_USE struct err *weights_keep_the_rest(struct lowering *to);
/* What the graph calls an initializer. */
const char *weight_name(struct arena *arena, const struct edge *edge);
