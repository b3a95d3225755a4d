/* A graph in terms of ONNX's operators. Each op's `to_onnx` says what it is there, and learner/onnx/ writes the result
 * down. Tensors are known by their names, and saved values keep the names and layouts that PyTorch would give them. */
#pragma once

#include "base/err.h"
#include "graph/graph.h"

enum { EXPORT_OPSET = 17 };

/* Where a batch has the axis that we keep last. Flat batches are the same either way. */
enum export_layout { CHANNELS_LAST, CHANNELS_FIRST, EXPORT_LAYOUTS };

/* A named attribute of a node, or a constant tensor. It holds `real` if it is a float. */
struct export_literal {
    const char *name;
    enum { EXPORT_FLOAT, EXPORT_INT, EXPORT_INTS } kind;
    float real;
    struct shape ints;
};

#define FLOAT_OF(key, number) ((struct export_literal){ .name = (key), .kind = EXPORT_FLOAT, .real = (number) })
#define INT_OF(key, number) ((struct export_literal){ .name = (key), .kind = EXPORT_INT, .ints = SHAPE(number) })
#define INTS_OF(key, ...) ((struct export_literal){ .name = (key), .kind = EXPORT_INTS, .ints = SHAPE(__VA_ARGS__) })
#define ATTRIBUTES(...) ((const struct export_literal[]){ __VA_ARGS__, { .name = NULL } })
#define TENSORS(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct export_node {
    const char *type, *output;
    const char **inputs;
    struct export_literal *attributes;
    size_t n_inputs, n_attributes;
};

struct export_input {
    const char *name;
    const struct value *value;
};

struct exported {
    struct arena *arena;
    struct export_node *nodes;
    struct export_literal *constants;
    const struct value **saved; /* those that the nodes read */
    size_t n_nodes, n_constants, n_saved;
    const char *output;

    /* The rest is private. */
    const char *layer;
    const char **tensors[EXPORT_LAYOUTS]; /* by a value's index */
};

/* Exports the nodes that lead from `inputs` to `output`, and no others. The result lives in `arena`, and borrows from
 * the graph. ERR_INVALID if one of them has no export, as those that only training needs have not. */
MUST_USE struct err *export_graph(struct arena *arena, const struct graph *graph, const struct export_input *inputs,
                                  size_t n_inputs, const struct value *output, struct exported *exported);

/* PyTorch's: only images have their channels first. The inputs and the output are laid out so. */
enum export_layout export_usual(const struct value *value);
/* Which of our axes is `axis` in that layout. */
int export_axis(enum export_layout layout, int rank, int axis);

/* For ops. Each gives the name of a tensor. */

/* `value`, transposed if need be. A saved value has only one layout. */
const char *export_get(struct exported *to, const struct value *value, enum export_layout layout);
const char *export_constant(struct exported *to, struct export_literal constant);
/* `attributes` may be NULL. */
const char *export_node(struct exported *to, const char *type, const char *const *inputs,
                        const struct export_literal *attributes);

/* Says which tensor is the node's first output. */
void export_result(struct exported *to, const struct node *node, enum export_layout layout, const char *tensor);
/* The whole export of a node that is one operator on the same operands. */
void export_as(struct exported *to, const struct node *node, enum export_layout layout, const char *type,
               const struct export_literal *attributes);
/* The same in the usual layout, for an operator with no attributes that works on each element alone. */
void export_pointwise(struct exported *to, const struct node *node, const char *type);
