/* A computation as a directed acyclic graph: nodes apply ops to named values. It says nothing of devices or memory. */
#pragma once

#include "graph/tensor.h"

enum { NODE_IN_MAX = 6, NODE_OUT_MAX = 4 };

/* All but a temporary last from run to run, and graphs that share a session share them by name. */
enum value_role {
    VALUE_TEMPORARY, /* written by one node, and gone after its last reader */
    VALUE_INPUT,     /* written by the host */
    VALUE_OUTPUT,    /* written by one node, for the host to read */
    VALUE_PARAMETER, /* learnt, and saved as the model */
    VALUE_STATE,     /* a constant, or updated in place by nodes */
};

struct value {
    const char *name;
    size_t index; /* in graph.values */
    enum value_role role;
    struct tensor tensor;   /* with no data */
    float mean, spread;     /* a lasting float starts uniform in mean +- spread, and any other type at zero */
    const float *start;     /* or else, unless this is NULL, as these, which lie in the order in which it is saved */
    int64_t ids;            /* if it holds ids, how many there are; else 0 */
    bool learns;            /* a parameter, or a differentiable function of one */
    struct value *gradient; /* of the loss, once gradients_derive() has found one */
    struct {
        const struct value *whole; /* a lasting value whose bytes this one shares, or NULL */
        size_t offset;
    } part;
    struct {
        int axes[SHAPE_RANK_MAX];   /* a parameter's axes in PyTorch's order, slowest first */
        struct shape shape;         /* and its shape there, which may merge them */
        const char *const *aliases; /* its other names there, if it is tied */
        size_t n_aliases;
        bool constant; /* nothing changes it, and it need not be finite */
    } saved;
};

struct node {
    const struct op *op;
    const char *name;
    const void *attributes; /* of a type that the op's header declares */
    struct value *in[NODE_IN_MAX], *out[NODE_OUT_MAX];
    int n_in, n_out;
};

struct graph {
    struct arena *arena;
    struct value **values;
    size_t n_values;
    struct node **nodes; /* in an order in which they can run */
    size_t n_nodes;
};

/* What a node works on when it runs. No output overlaps an input. */
struct operands {
    const void *attributes;
    struct tensor in[NODE_IN_MAX], out[NODE_OUT_MAX];
    int n_in, n_out;
};

struct exported;

struct op {
    const char *name; /* by which devices know it */
    /* The definition: a plain loop over host memory, by which every kernel of every device is judged. */
    void (*reference)(const struct operands *operands);
    /* Adds nodes that turn `dy`, the gradient of out[0], into dx[i] for each in[i] that learns. By convention they take
     * `dy` as in[0], which lets them fuse with the node that made it. NULL if the op has no gradient. */
    void (*gradient)(struct graph *graph, const struct node *node, struct value *dy, struct value **dx);
    /* Two for each multiply-add of its matrix products, padding and masks included. NULL if it has none. */
    double (*flops)(const struct operands *operands);
    /* For testing on random inputs: makes them keep what the op's header promises of them. NULL if any will do. */
    void (*make_lawful)(const struct operands *operands);
    /* Writes the node as ONNX's operators: see ops/export.h. NULL if a trained model never needs the op,
     * or only an imported one, which is saved with the operators that it came with. */
    void (*to_onnx)(struct exported *to, const struct node *node);
};

#define VALUES(...) ((struct value *const[]){ __VA_ARGS__, NULL })

/* A `struct type` with these members, which lives as long as the graph: for a node's attributes. */
#define GRAPH_KEEP(graph, type, ...) \
    ((const struct type *)arena_copy((graph)->arena, &(struct type){ __VA_ARGS__ }, sizeof(struct type)))

/* Whether it is part of the model: a parameter, or a statistic such as batch norm keeps. */
static inline bool value_is_saved(const struct value *value)
{
    return value->role == VALUE_PARAMETER || value->saved.shape.rank > 0;
}

/* The graph and all that is added to it live in `arena`. Names are copied. */
struct graph *graph_new(struct arena *arena);
struct value *graph_value(struct graph *graph, enum value_role role, const char *name, enum dtype type,
                          struct shape shape);
/* The parameter "OWNER.PART", saved as it is. It starts with a variance of 1 / fan_in, so that a sum of that many
 * products keeps the scale of its inputs; or at zero if `fan_in` is 0. */
struct value *graph_parameter(struct graph *graph, const char *owner, const char *part, struct shape shape,
                              int64_t fan_in);
/* Appends a node with no outputs yet. `in` ends with NULL: see VALUES. `attributes` must live as long as the graph. */
struct node *graph_node(struct graph *graph, const struct op *op, const char *name, const void *attributes,
                        struct value *const *in);
/* Gives `node` a new temporary as its next output. */
struct value *graph_result(struct graph *graph, struct node *node, enum dtype type, struct shape shape);
/* The same, with the type and shape of `like`. */
struct value *graph_result_like(struct graph *graph, struct node *node, const struct value *like);
/* Gives `node` a lasting value as its next output, which it updates in place. */
void node_updates(struct node *node, struct value *value);

/* Drops the nodes from `first` on that `result` does not depend on. */
void graph_prune(struct graph *graph, size_t first, const struct value *result);

/* The node that has `value` as its first input, if `value` is a temporary that nothing else reads. Else NULL. */
struct node *graph_sole_reader(const struct graph *graph, const struct value *value);
/* The types and shapes that `node` works on, with no data. */
struct operands node_operands(const struct node *node);
/* Of one run. */
double graph_flops(const struct graph *graph);
