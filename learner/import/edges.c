/* Joins a file's nodes by the names of their tensors. */
#include <inttypes.h>

#include "base/text.h"
#include "import/file.h"

enum { SAMPLES_IF_DYNAMIC = 2 }; /* the fewest by which a step that mixes samples can be told */
enum { EDGES_MAX = 4 * PROTO_NODES_MAX };

const struct step *edge_maker(const struct edge *edge, const char *type)
{
    return edge && edge->maker && edge->maker->out[0] == edge && proto_is(edge->maker->node, type) ? edge->maker : NULL;
}

const struct step *edge_sole_reader(const struct edge *edge, const char *type)
{
    return edge && edge->n_readers == 1 && !edge->measured && edge->reader && proto_is(edge->reader->node, type)
               ? edge->reader
               : NULL;
}

struct edge *step_other(const struct step *step, const struct edge *edge)
{
    return step->node->n_input == 2 && step->out[0] ? step->in[step->in[0] == edge] : NULL;
}

struct edge *edge_source(struct edge *edge, bool *turned)
{
    const struct step *transpose = edge_maker(edge, "Transpose");
    const Onnx__AttributeProto *order = transpose ? proto_attribute(transpose->node, "perm") : NULL;
    if (transpose) {
        *turned ^= !order || order->n_ints == 0 || order->ints[0] != 0;
        edge = step_input(transpose, 0);
    }
    return edge && edge->stored ? edge : NULL;
}

static struct err *add_edge(struct imported *file, struct index *edges, const char *name, struct edge **edge)
{
    *edge = &file->edges[file->n_edges];
    if (index_get(edges, name))
        return err_new(ERR_INVALID,
                       "two of its tensors are called '%s'; if a buffer or an input has that name, give it another",
                       name);
    **edge = (struct edge){ name, .index = file->n_edges++ };
    index_put(edges, name, *edge);
    return NULL;
}

static struct err *add_input(struct imported *file, struct index *edges, const Onnx__ValueInfoProto *input)
{
    bool is_tensor = input->type && input->type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    const Onnx__TypeProto__Tensor *type = is_tensor ? input->type->tensor_type : NULL;
    if (!type || !type->shape || type->shape->n_dim == 0 || type->shape->n_dim > SHAPE_RANK_MAX)
        return err_new(ERR_INVALID, "its input '%s' is not a batch with 1 to %d axes", input->name, SHAPE_RANK_MAX);
    if (type->elem_type != TYPE(FLOAT) && type->elem_type != TYPE(INT64) && type->elem_type != TYPE(INT32))
        return err_new(ERR_INVALID, "its input '%s' has the type %s; export it with 32-bit floats, or with ids",
                       input->name, type_name(type->elem_type));
    if (file->n_inputs == IMPORTED_INPUTS_MAX)
        return err_new(ERR_INVALID, "it has more than %d inputs; export it with its weights", IMPORTED_INPUTS_MAX);
    int64_t samples = proto_size(type->shape->dim[0]);
    if (samples > DIMS_COUNT_MAX || (samples > 0 && file->samples > 0 && samples != file->samples))
        return err_new(ERR_INVALID, "its input '%s' starts with an axis of %" PRId64 ", which cannot be the batch",
                       input->name, samples);
    file->samples = samples ?: file->samples;
    file->input_types[file->n_inputs] = type;
    return add_edge(file, edges, input->name, &file->inputs[file->n_inputs++]);
}

static struct err *add_outputs(struct imported *file, struct index *edges, struct step *step)
{
    step->out = ARENA_NEW(file->arena, struct edge *, step->node->n_output);
    for (size_t i = 0; i < step->node->n_output; i++) {
        if (text_empty(step->node->output[i]))
            continue;
        TRY(add_edge(file, edges, step->node->output[i], &step->out[i]));
        step->out[i]->maker = step;
    }
    return NULL;
}

static struct err *find_inputs(const struct imported *file, const struct index *edges, struct step *step)
{
    step->in = ARENA_NEW(file->arena, struct edge *, step->node->n_input);
    for (size_t i = 0; i < step->node->n_input; i++) {
        const char *name = step->node->input[i];
        const struct edge *edge = step->in[i] = text_empty(name) ? NULL : index_get(edges, name);
        if (!edge && !text_empty(name))
            return err_new(ERR_INVALID, "the node %s reads '%s', which nothing gives", step->name, name);
        if (edge && edge->maker && edge->maker >= step)
            return err_new(ERR_INVALID,
                           "the node %s reads '%s' before it is made, so the nodes are in a cycle or out "
                           "of order",
                           step->name, name);
    }
    return NULL;
}

/* Backwards, so that a step's readers are known before it is judged. Those that stay move to the end. */
static void keep_needed(struct imported *file)
{
    struct step *end = file->steps + file->n_steps, *kept = end;
    file->output->n_readers++;
    for (const struct step *step = end; step-- > file->steps;) {
        bool needed = false;
        for (size_t i = 0; i < step->node->n_output; i++)
            needed |= step->out[i] && edge_is_needed(step->out[i]);
        if (needed)
            *--kept = *step;
        for (size_t i = 0; i < step->node->n_output; i++)
            if (step->out[i])
                step->out[i]->maker = needed ? kept : NULL;
        for (size_t i = 0; needed && i < step->node->n_input; i++)
            if (step->in[i] && !proto_is(step->node, "Shape")) {
                step->in[i]->n_readers++;
                step->in[i]->reader = kept;
            } else if (step->in[i]) {
                step->in[i]->measured = true;
            }
    }
    file->n_steps = end - kept;
    file->steps = kept;
}

struct err *file_connect(struct imported *file)
{
    const Onnx__GraphProto *graph = file->model->graph;
    struct index edges = { .arena = file->arena };
    size_t most = graph->n_initializer + graph->n_input;
    for (size_t n = 0; n < graph->n_node; n++)
        most += graph->node[n]->n_output;
    if (most > EDGES_MAX)
        return err_new(ERR_INVALID, "it has %zu tensors, over the limit of %d", most, EDGES_MAX);
    file->edges = ARENA_NEW(file->arena, struct edge, most);
    file->steps = ARENA_NEW(file->arena, struct step, graph->n_node);

    struct edge *edge;
    for (size_t i = 0; i < graph->n_initializer; i++) {
        TRY(add_edge(file, &edges, graph->initializer[i]->name, &edge));
        edge->stored = graph->initializer[i];
    }
    for (size_t i = 0; i < graph->n_input; i++)
        TRY(add_input(file, &edges, graph->input[i]));
    for (; file->n_steps < graph->n_node; file->n_steps++) {
        Onnx__NodeProto *node = graph->node[file->n_steps];
        file->steps[file->n_steps] =
            (struct step){ node, .name = text_empty(node->name) ? node->output[0] : node->name };
        TRY(add_outputs(file, &edges, &file->steps[file->n_steps]));
    }
    for (size_t n = 0; n < file->n_steps; n++)
        TRY(find_inputs(file, &edges, &file->steps[n]));

    file->dynamic = file->samples == 0;
    file->samples = file->samples ?: SAMPLES_IF_DYNAMIC;
    file->output = graph->n_output > 0 ? index_get(&edges, graph->output[0]->name) : NULL;
    if (file->n_inputs == 0 || !file->output || !file->output->maker)
        return err_new(ERR_INVALID, "it has no input, or no node gives its output");
    keep_needed(file);
    return NULL;
}
