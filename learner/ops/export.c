#include "ops/export.h"

#include <assert.h>

#include "base/text.h"
#include "ops/shapes.h"

enum export_layout export_usual(const struct value *value)
{
    return value->tensor.type == DTYPE_F32 && value->tensor.shape.rank == RANK_IMAGES ? CHANNELS_FIRST : CHANNELS_LAST;
}

static void set_tensor(struct exported *to, const struct value *value, enum export_layout layout, const char *tensor)
{
    to->tensors[layout][value->index] = tensor;
    if (value->tensor.shape.rank <= RANK_FLAT || value_is_saved(value))
        to->tensors[!layout][value->index] = tensor;
}

int export_axis(enum export_layout layout, int rank, int axis)
{
    return layout == CHANNELS_LAST || axis == 0 ? axis : axis == 1 ? rank - 1 : axis - 1;
}

static const char *transpose(struct exported *to, const char *tensor, int rank, enum export_layout layout)
{
    struct export_literal order = { .name = "perm", .kind = EXPORT_INTS, .ints.rank = rank };
    for (int axis = 0; axis < rank; axis++)
        if (layout == CHANNELS_FIRST)
            order.ints.dims[axis] = export_axis(CHANNELS_FIRST, rank, axis);
        else
            order.ints.dims[export_axis(CHANNELS_FIRST, rank, axis)] = axis;
    return export_node(to, "Transpose", TENSORS(tensor), ATTRIBUTES(order));
}

const char *export_get(struct exported *to, const struct value *value, enum export_layout layout)
{
    const char **tensor = &to->tensors[layout][value->index];
    if (*tensor)
        return *tensor;
    if (value_is_saved(value)) {
        *ARENA_PUSH(to->arena, to->saved, to->n_saved) = value;
        set_tensor(to, value, layout, value->name);
    } else {
        assert(to->tensors[!layout][value->index]);
        *tensor = transpose(to, to->tensors[!layout][value->index], value->tensor.shape.rank, layout);
    }
    return *tensor;
}

/* No input or saved value has a slash in its name. */
static const char *new_name(const struct exported *to, const char *what)
{
    return arena_printf(to->arena, "%s/%s_%zu", to->layer, what, to->n_nodes + to->n_constants);
}

const char *export_constant(struct exported *to, struct export_literal constant)
{
    constant.name = new_name(to, constant.name);
    *ARENA_PUSH(to->arena, to->constants, to->n_constants) = constant;
    return constant.name;
}

const char *export_node(struct exported *to, const char *type, const char *const *inputs,
                        const struct export_literal *attributes)
{
    struct export_node node = { .type = type, .output = new_name(to, type) };
    for (; *inputs; inputs++)
        *ARENA_PUSH(to->arena, node.inputs, node.n_inputs) = *inputs;
    for (; attributes && attributes->name; attributes++)
        *ARENA_PUSH(to->arena, node.attributes, node.n_attributes) = *attributes;
    *ARENA_PUSH(to->arena, to->nodes, to->n_nodes) = node;
    return node.output;
}

void export_result(struct exported *to, const struct node *node, enum export_layout layout, const char *tensor)
{
    set_tensor(to, node->out[0], layout, tensor);
}

void export_as(struct exported *to, const struct node *node, enum export_layout layout, const char *type,
               const struct export_literal *attributes)
{
    const char *inputs[NODE_IN_MAX + 1] = { 0 };
    for (int i = 0; i < node->n_in; i++)
        inputs[i] = export_get(to, node->in[i], layout);
    export_result(to, node, layout, export_node(to, type, inputs, attributes));
}

void export_pointwise(struct exported *to, const struct node *node, const char *type)
{
    export_as(to, node, export_usual(node->out[0]), type, NULL);
}

/* Marks, by their index, the values that must be computed for `output`. */
static const bool *find_needed(const struct exported *to, const struct graph *graph, const struct value *output)
{
    bool *needed = ARENA_NEW(to->arena, bool, graph->n_values);
    needed[output->index] = true;
    for (size_t n = graph->n_nodes; n-- > 0;) {
        const struct node *node = graph->nodes[n];
        for (int i = 0; i < node->n_in && needed[node->out[0]->index]; i++)
            needed[node->in[i]->index] = !to->tensors[export_usual(node->in[i])][node->in[i]->index];
    }
    return needed;
}

struct err *export_graph(struct arena *arena, const struct graph *graph, const struct export_input *inputs,
                         size_t n_inputs, const struct value *output, struct exported *to)
{
    *to = (struct exported){ .arena = arena, .output = "output" };
    for (int layout = 0; layout < EXPORT_LAYOUTS; layout++)
        to->tensors[layout] = ARENA_NEW(arena, const char *, graph->n_values);
    for (size_t i = 0; i < n_inputs; i++) {
        set_tensor(to, inputs[i].value, export_usual(inputs[i].value), inputs[i].name);
        if (text_equal(inputs[i].name, "output"))
            to->output = "output.1";
    }
    const bool *needed = find_needed(to, graph, output);
    for (size_t n = 0; n < graph->n_nodes; n++) {
        const struct node *node = graph->nodes[n];
        if (!needed[node->out[0]->index])
            continue;
        if (!node->op->to_onnx)
            return err_new(ERR_INVALID, "the op %s of %s cannot be exported", node->op->name, node->name);
        to->layer = node->name;
        node->op->to_onnx(to, node);
    }
    /* Every other node leads to the one that gives the output, so that is the last, and nothing reads it. */
    const char *result = export_get(to, output, export_usual(output));
    assert(to->n_nodes > 0 && to->nodes[to->n_nodes - 1].output == result);
    (void)result;
    to->nodes[to->n_nodes - 1].output = to->output;
    return NULL;
}
