/* ONNX's operators, each as a function from terms to terms. rules.c lists them. */
#pragma once

#include "import/term.h"
#include "ops/catalog.h"

enum { RULE_INPUTS_MIN = 5 }; /* that a function may look at, of which those that the node lacks are absent */

/* `in` are its own copies. `out` has a term for each of the node's outputs, and those left absent must not be read. */
typedef struct err *rule_lower(struct lowering *to, struct term *in, struct term *out);
/* What it is about this node that cannot be had, such as "dilated"; or NULL. */
typedef const char *rule_lacks(const Onnx__NodeProto *node);

#define INPUT(place) (1u << (place))
#define INPUTS_FROM(place) (~0u << (place))

struct rule {
    const char *type;
    rule_lower *lower;
    size_t required;   /* inputs */
    unsigned fixed;    /* the inputs that must be known when the graph is built */
    unsigned unread;   /* those of which it needs only the shape or type */
    unsigned weights;  /* those that are a layer's weights */
    bool takes_empty;  /* tensors */
    bool takes_scores; /* which are otherwise made values first */
    rule_lacks *lacks;
    union {
        double (*fold)(double a, double b);
        struct curve curve;
        const struct layer_type *layer;
    };
};

/* NULL if there is none. */
const struct rule *rule_find(const Onnx__NodeProto *node);

static inline bool rule_marks(unsigned inputs, size_t place)
{
    return inputs >> MIN(place, 31) & 1;
}

/* settings.c: of the present step. */

/* A list that is an input, or in older opsets the attribute `name`. It is empty if it is neither. */
MUST_USE struct err *setting_list(const struct lowering *to, const struct term *input, const char *name,
                                  struct dims *list);
/* The same for one number, which is left as it is if it is neither. */
MUST_USE struct err *setting_number(const struct lowering *to, const struct term *input, const char *name,
                                    double *number);
/* Counts a negative axis from the end. */
MUST_USE struct err *setting_axis(int64_t written, int rank, int *axis);
/* A bit for each. */
MUST_USE struct err *setting_axes(const struct dims *list, int rank, unsigned *axes);
/* Rounds towards zero, and to within 2^62. */
int64_t setting_whole(double number);
/* If `step` has one reader, of this type, whose other operand is a row of `width` weights or constants: gives that, and
 * makes the reader the step whose result is being made. Else gives an absent term. */
struct term setting_take_row(struct lowering *to, const char *type, int64_t width, int rank);

/* constants.c */
rule_lower lower_cast, lower_constant, lower_constant_of_shape, lower_fold, lower_is_nan, lower_range, lower_shape,
    lower_size, lower_trilu;
/* `out` may be `a` or `b`. */
MUST_USE struct err *fold_terms(struct lowering *to, struct term a, struct term b, double (*fold)(double a, double b),
                                bool real, struct term *out);

/* doubles.c: refuses the present step, which has made `out` of `in`, if the data would depend on a dynamic batch's
 * size. It overwrites `in`. */
MUST_USE struct err *doubles_follow(struct lowering *to, struct term *in, const struct term *out,
                                    struct arena *operands);

/* reshapes.c */
rule_lower lower_expand, lower_flatten, lower_identity, lower_reshape, lower_squeeze, lower_tile, lower_transpose,
    lower_unsqueeze;

/* pieces.c */
rule_lower lower_concat, lower_gather, lower_pad, lower_sequence_at, lower_slice, lower_split;
rule_lacks pad_lacks;
/* `pads` has the zeros before each axis, and then those after each. None is negative. */
MUST_USE struct err *term_pad(struct lowering *to, struct term *term, const int64_t *pads);

/* arithmetic.c. Each term_ function changes its first term. */
rule_lower lower_add, lower_divide, lower_extreme, lower_multiply, lower_power, lower_reduce, lower_subtract,
    lower_where;
MUST_USE struct err *term_add(struct lowering *to, struct term *a, struct term b);
MUST_USE struct err *term_multiply(struct lowering *to, struct term *a, struct term b);
MUST_USE struct err *term_scale(struct lowering *to, struct term *term, double factor);
MUST_USE struct err *term_curve(struct lowering *to, struct term *term, struct curve curve);
/* Keeps the axes, each with one element. */
MUST_USE struct err *term_sum(struct lowering *to, struct term *term, unsigned axes, bool mean);

/* activations.c */
rule_lower lower_activation, lower_clip, lower_curve, lower_dropout, lower_gelu, lower_hard_sigmoid, lower_hard_swish,
    lower_log_softmax, lower_softmax;
/* Sets `matched` if a b is GELU in parts, and then makes `a` that. */
MUST_USE struct err *match_gelu(struct lowering *to, struct term *a, struct term b, bool *matched);
MUST_USE struct err *term_softmax(struct lowering *to, struct term *term, int axis);

/* products.c */
rule_lower lower_gemm, lower_matmul;
/* Works out scores that were not attention's after all. Leaves any other term alone. */
MUST_USE struct err *scores_settle(struct lowering *to, struct term *term);
/* Whether adding `mask` to these scores does nothing, or hides just the later positions, which is then noted. */
bool scores_take_mask(struct term *scores, const struct term *mask);
#define MASKED_MAX (-1e4) /* the highest score that masks are written with */

/* windows.c */
rule_lower lower_average_pool, lower_conv, lower_global_average_pool, lower_global_max_pool, lower_max_pool;
rule_lacks average_pool_lacks, conv_lacks, window_lacks;

/* norms.c */
rule_lower lower_batch_norm, lower_instance_norm, lower_layer_norm;
/* Sets `matched` if the present step is the division of a layer norm in parts, and then gives the whole. */
MUST_USE struct err *match_layer_norm(struct lowering *to, struct term *out, bool *matched);
