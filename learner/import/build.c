/* From a file to a graph: the inputs, each step by its rule, and the output. */
#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "import/rules.h"

static bool takes_ids(const struct imported *file, size_t input)
{
    return file->input_types[input]->elem_type != TYPE(FLOAT);
}

/* Of one sample, with 0 for an axis that is dynamic. */
static struct dims declared_sample(const struct imported *file, size_t input)
{
    const Onnx__TensorShapeProto *shape = file->input_types[input]->shape;
    struct dims dims = { 0 };
    for (size_t axis = 1; axis < shape->n_dim; axis++)
        dims.sizes[dims.rank++] = proto_size(shape->dim[axis]);
    return dims;
}

static struct dims with_samples(const struct lowering *to, const struct dims *sample)
{
    struct dims dims = { sample->rank + 1, { to->file->samples } };
    for (int axis = 0; axis < sample->rank; axis++)
        dims.sizes[axis + 1] = sample->sizes[axis];
    return dims;
}

/* Whether a term's samples have the declared shape, where that is not dynamic. */
static bool is_as_declared(const struct term *term, const struct dims *declared)
{
    bool same = term_rank(term) == declared->rank + 1;
    for (int axis = 0; same && axis < declared->rank; axis++)
        same = declared->sizes[axis] == 0 || declared->sizes[axis] == term->view.dims.sizes[axis + 1];
    return same;
}

/* Images get their channels first, unless the file wants them just as they are. Grey ones fill any number of channels.
 * Failing that, a sample may have any shape with as many elements. */
static struct err *fit_input(struct lowering *to, struct term *term, const struct dims *declared)
{
    const struct term given = *term;
    bool images = term_rank(term) == RANK_IMAGES && term->value->ids == 0 && !to->batch->as_in_file;
    TRY(images ? term_transpose(to, term, (int[]){ 0, 3, 1, 2 }) : NULL);
    if (is_as_declared(term, declared))
        return NULL;
    if (is_as_declared(&given, declared)) {
        *term = given;
        return NULL;
    }
    struct dims wanted = with_samples(to, declared), grey = *declared;
    TRY(term_check_dims(to, &wanted));
    grey.sizes[0] = 1;
    if (images && is_as_declared(term, &grey)) {
        struct dims coloured = term_dims(term);
        coloured.sizes[1] = declared->sizes[0];
        return term_broadcast(to, term, coloured);
    }
    if (dims_count(&wanted) == term_count(term) && (!images || declared->rank < 3))
        return term_reshape(to, term, wanted);
    struct shape sample = shape_item(&given.value->tensor.shape);
    return err_new(ERR_INVALID, "it takes samples of %s, but the data's are %s%s; export it for those",
                   dims_text(to->scratch, declared), shape_text(to->scratch, &sample),
                   images ? ", with their channels last" : "");
}

static const struct imported_input *input_named(const struct imported_batch *batch, const char *name)
{
    for (size_t i = 0; i < batch->n_inputs; i++)
        if (text_equal(batch->inputs[i].name, name))
            return &batch->inputs[i];
    return NULL;
}

static struct err *take_input(struct lowering *to, size_t place, const struct imported_input *given)
{
    struct dims declared = declared_sample(to->file, place), dims = dims_of_shape(&given->value->tensor.shape);
    struct term *term = &to->terms[to->file->inputs[place]->index];
    if (takes_ids(to->file, place) != (given->value->ids > 0))
        return err_new(ERR_INVALID, "it takes %s, but the data's '%s' are %s", given->value->ids > 0 ? "floats" : "ids",
                       given->name, given->value->ids > 0 ? "ids" : "numbers");
    dims.sizes[0] = to->file->samples;
    TRY(term_check_dims(to, &dims));
    *term = term_of_value(given->value, view_of_samples(dims, dims.sizes[0]), true);
    return fit_input(to, term, &declared);
}

static struct err *take_inputs(struct lowering *to)
{
    const struct imported *file = to->file;
    bool by_name = true;
    for (size_t i = 0; i < file->n_inputs; i++)
        by_name = by_name && input_named(to->batch, file->inputs[i]->name);
    if (!by_name && file->n_inputs != to->batch->n_inputs)
        return err_new(ERR_INVALID,
                       "it has %zu inputs and the data has %zu; give the export the data's names as "
                       "input_names",
                       file->n_inputs, to->batch->n_inputs);
    for (size_t i = 0; i < file->n_inputs; i++)
        TRY(err_wrap(take_input(to, i, by_name ? input_named(to->batch, file->inputs[i]->name) : &to->batch->inputs[i]),
                     "its input '%s'", file->inputs[i]->name));
    return NULL;
}

static void take_initializers(struct lowering *to)
{
    for (const struct edge *edge = to->file->edges; edge < to->file->edges + to->file->n_edges; edge++)
        if (edge->stored && edge->varies)
            to->terms[edge->index] = (struct term){ TERM_WEIGHT, view_plain(to->held[edge->index].dims), .scale = 1,
                                                    .weight = edge, .start = START_SMALL };
        else if (edge->stored)
            to->terms[edge->index] = term_of_literal(literal_of(edge->stored));
}

static struct err *take_operand(struct lowering *to, size_t place, struct term *operand)
{
    const struct rule *rule = to->step->rule;
    const struct edge *edge = to->step->in[place];
    if (!edge)
        return proto_is(to->step->node, "Concat") ? err_new(ERR_INVALID, "it lacks an input") : NULL;
    struct term *term = &to->terms[edge->index];
    if (term->kind == TERM_ABSENT)
        return err_new(ERR_INVALID, "it reads '%s', an output that is not worked out", edge->name);
    if (rule_marks(rule->fixed, place) && term->kind != TERM_FIXED)
        return err_new(ERR_INVALID, "its input '%s' must be a constant", edge->name);
    if (term_count(term) == 0 && !rule->takes_empty)
        return err_new(ERR_INVALID, "its input '%s' is empty", edge->name);
    struct term distinct = term_distinct(term);
    if (term->kind == TERM_FIXED && (to->reads_left -= term_count(&distinct)) < 0)
        return err_new(ERR_INVALID, "the nodes up to it read over %d numbers of constants", IMPORTED_READS_MAX);
    TRY(rule->takes_scores ? NULL : scores_settle(to, term));
    *operand = *term;
    return NULL;
}

static struct err *check_sizes(const struct lowering *to, size_t first_value)
{
    for (size_t i = first_value; i < to->graph->n_values; i++) {
        struct dims dims = dims_of_shape(&to->graph->values[i]->tensor.shape);
        if (!dims_are_sound(&dims))
            return err_new(ERR_INVALID,
                           "it needs a tensor of %s, over the limit of %d elements; use a smaller batch_size",
                           dims_text(to->scratch, &dims), DIMS_COUNT_MAX);
    }
    return NULL;
}

static struct err *lower_step(struct lowering *to, const struct step *step)
{
    AUTO(arena) operands = arena_new();
    const size_t room = MAX(step->node->n_input, RULE_INPUTS_MIN);
    struct term *in = ARENA_NEW(operands, struct term, room);
    struct term *out = ARENA_NEW(operands, struct term, step->node->n_output);
    size_t first_value = to->graph->n_values;
    to->step = to->last = step;
    for (size_t i = 0; i < step->node->n_input; i++)
        TRY(take_operand(to, i, &in[i]));
    struct term *untouched = memcpy(ARENA_NEW(operands, struct term, room), in, room * sizeof *in);
    TRY(step->rule->lower(to, in, out));
    TRY(doubles_follow(to, untouched, out, operands));
    if (out->kind != TERM_FIXED && term_count(out) == 0)
        return err_new(ERR_INVALID, "its result is empty");
    to->terms[to->last->out[0]->index] = out[0];
    for (size_t i = 1; i < step->node->n_output; i++)
        if (step->out[i])
            to->terms[step->out[i]->index] = out[i];
    return check_sizes(to, first_value);
}

/* The samples may share the first axis with what follows them, as rows of all their positions do. */
static struct err *take_output(struct lowering *to, size_t first_value, struct value **output)
{
    struct term term = to->terms[to->file->output->index];
    size_t first_new = to->graph->n_values;
    TRY(scores_settle(to, &term));
    const struct dims dims = term_dims(&term);
    int64_t samples = to->file->samples, rows = dims.rank > 0 ? dims.sizes[0] / samples : 1;
    if (!term.batched || (term.kind == TERM_VALUE && term.value->index < first_value))
        return err_new(ERR_INVALID, "it is not computed from the input");
    if (dims.rank + (rows > 1) > SHAPE_RANK_MAX || (dims.rank > 0 && rows * samples != dims.sizes[0]))
        return err_new(ERR_INVALID, "it is %s, and not a batch with up to %d axes", term_text(to, &term),
                       SHAPE_RANK_MAX);
    struct shape shape = { 1, { to->samples } };
    if (rows > 1 || dims.rank <= 1)
        shape.dims[shape.rank++] = rows;
    for (int axis = 1; axis < dims.rank; axis++)
        shape.dims[shape.rank++] = dims.sizes[axis];
    TRY(term_place(to, term, (struct placing){ view_of_samples(dims, samples), true, .shape = shape }, output));
    return check_sizes(to, first_new);
}

static struct err *lower_all(struct lowering *to, const struct imported_changes *changes, struct value **output)
{
    const struct imported *file = to->file;
    size_t first_value = to->graph->n_values, first_node = to->graph->n_nodes;
    TRY(weights_plan(to, changes));
    take_initializers(to);
    TRY(take_inputs(to));
    for (const struct step *step = file->steps; step < file->steps + file->n_steps; step++)
        if (!to->taken_in[step - file->steps])
            TRY(err_wrap(lower_step(to, step), "%s at %s", step->rule->type, step->name));
    struct err *err = take_output(to, first_value, output);
    if (err)
        return err_wrap(err, "its output '%s'", file->output->name);
    graph_prune(to->graph, first_node, *output);
    return weights_keep_the_rest(to);
}

static struct err *build(const struct imported *file, const struct imported_changes *changes, struct graph *graph,
                         const struct imported_batch *batch, int64_t *ids_allowed, struct value **output)
{
    AUTO(arena) scratch = arena_new();
    struct lowering to = {
        .file = file,
        .batch = batch,
        .graph = graph,
        .scratch = scratch,
        .samples = batch->inputs[0].value->tensor.shape.dims[0],
        .terms = ARENA_NEW(scratch, struct term, file->n_edges),
        .held = ARENA_NEW(scratch, struct held, file->n_edges),
        .doubles = ARENA_NEW(scratch, const struct term *, file->n_edges),
        .taken_in = ARENA_NEW(scratch, bool, file->n_steps),
        .ids_allowed = ids_allowed,
        .numbers_left = IMPORTED_FOLDED_MAX,
        .reads_left = IMPORTED_READS_MAX,
        .step = file->steps,
    };
    return err_wrap(lower_all(&to, changes, output), "%s", file->path);
}

struct err *imported_build(const struct imported *file, const struct imported_changes *changes, struct graph *graph,
                           const struct imported_batch *batch, struct value **output)
{
    return build(file, changes, graph, batch, (int64_t[IMPORTED_INPUTS_MAX]){ 0 }, output);
}

static struct err *infer(const struct imported *file, struct graph *graph, struct value *const *values,
                         int64_t *ids_allowed, struct value **output)
{
    struct imported_input inputs[IMPORTED_INPUTS_MAX] = { 0 };
    assert(file->n_inputs > 0);
    for (size_t i = 0; i < file->n_inputs; i++)
        inputs[i] = (struct imported_input){ file->inputs[i]->name, values[i] };
    struct imported_batch batch = { inputs, file->n_inputs, .as_in_file = true };
    return build(file, &(struct imported_changes){ 0 }, graph, &batch, ids_allowed, output);
}

struct err *imported_infer(const struct imported *file, struct graph *graph, struct value *const *inputs,
                           struct value **output)
{
    return infer(file, graph, inputs, (int64_t[IMPORTED_INPUTS_MAX]){ 0 }, output);
}

static struct err *describe_input(const struct imported *file, size_t place, struct imported_port *port)
{
    struct dims sample = declared_sample(file, place);
    *port = (struct imported_port){ file->inputs[place]->name, { .rank = sample.rank }, takes_ids(file, place) };
    if (!dims_are_sound(&sample) || dims_count(&sample) == 0)
        return err_new(ERR_INVALID,
                       "%s: its input '%s' has an axis that is absurd, or dynamic and not the first; export "
                       "it with only the batch dynamic",
                       file->path, port->name);
    for (int axis = 0; axis < sample.rank; axis++)
        port->shape.dims[axis] = sample.sizes[axis];
    return NULL;
}

struct err *imported_ports(const struct imported *file, struct imported_ports *ports)
{
    AUTO(arena) scratch = arena_new();
    struct graph *graph = graph_new(scratch);
    struct value *inputs[IMPORTED_INPUTS_MAX] = { 0 }, *output = NULL;
    int64_t ids_allowed[IMPORTED_INPUTS_MAX] = { 0 };
    *ports = (struct imported_ports){ .n_inputs = file->n_inputs };
    for (size_t i = 0; i < file->n_inputs; i++) {
        struct imported_port *port = &ports->inputs[i];
        TRY(describe_input(file, i, port));
        inputs[i] = graph_value(graph, VALUE_INPUT, port->name, port->ids ? DTYPE_I32 : DTYPE_F32,
                                shape_stack(1, &port->shape));
        inputs[i]->ids = port->ids;
    }
    TRY(infer(file, graph, inputs, ids_allowed, &output));
    for (size_t i = 0; i < file->n_inputs; i++)
        ports->inputs[i].ids = MAX(ports->inputs[i].ids, ids_allowed[i]);
    ports->output = (struct imported_port){ file->output->name, .shape = shape_item(&output->tensor.shape) };
    return NULL;
}
