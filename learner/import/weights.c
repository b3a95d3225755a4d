/* A file's initializers as a graph's parameters and state. */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "import/term.h"
#include "ops/strided.h"

/* The graph's own lasting values have a slash in their names, but for two. */
const char *weight_name(struct arena *arena, const struct edge *edge)
{
    static const char *const taken[] = { "step", "learning_rate", "__metadata__", NULL };
    bool clashes = strchr(edge->name, '/') || text_is_among(edge->name, taken);
    return clashes ? arena_printf(arena, "onnx:%s", edge->name) : edge->name;
}

static const float *floats_of(struct arena *arena, const struct edge *edge)
{
    struct literal literal = literal_of(edge->stored);
    if (literal.type == TYPE(FLOAT))
        return literal.data;
    float *floats = ARENA_NEW(arena, float, dims_count(&literal.dims));
    for (int64_t i = 0; i < dims_count(&literal.dims); i++)
        floats[i] = (float)literal_at(&literal, i);
    return floats;
}

/* They could never be saved. A mask, which does not vary, may hold infinities. */
static struct err *check_start(const struct edge *edge, const struct value *value)
{
    for (int64_t i = 0, count = edge->varies && value->start ? tensor_count(&value->tensor) : 0; i < count; i++)
        if (!isfinite(value->start[i]))
            return err_new(ERR_INVALID,
                           "%s holds NaN or infinity; export the model as it was before that, or say `weights: new`",
                           edge->name);
    return NULL;
}

/* PyTorch loads a lone number from a list of one. */
static struct err *saved_shape(const struct edge *edge, const struct dims *dims, struct shape *shape)
{
    if (dims->rank > SHAPE_RANK_MAX)
        return err_new(ERR_INVALID, "%s has %d axes, over the limit of %d for weights", edge->name, dims->rank,
                       SHAPE_RANK_MAX);
    *shape = (struct shape){ MAX(dims->rank, 1), { 1 } };
    memcpy(shape->dims, dims->sizes, dims->rank * sizeof *dims->sizes);
    return NULL;
}

/* With the file's shape and order, unless `shape` is given. */
static struct err *hold(struct lowering *to, const struct edge *edge, struct start start, const struct shape *shape)
{
    struct held *held = &to->held[edge->index];
    struct shape saved = { 0 };
    TRY(saved_shape(edge, &held->dims, &saved));
    enum value_role role = edge->parameter && !held->frozen ? VALUE_PARAMETER : VALUE_STATE;
    struct value *value =
        graph_value(to->graph, role, weight_name(to->scratch, edge), DTYPE_F32, shape ? *shape : saved);
    value->saved.shape = saved;
    value->saved.aliases = edge->aliases;
    value->saved.n_aliases = edge->n_aliases;
    value->saved.constant = !edge->varies;
    for (int i = 0; i < SHAPE_RANK_MAX; i++)
        value->saved.axes[i] = i;
    if (held->anew) {
        value->mean = start.mean;
        value->spread = start.spread;
    } else {
        value->start = floats_of(to->graph->arena, edge);
    }
    held->value = value;
    held->view = view_plain(held->dims);
    return check_start(edge, value);
}

/* Whether the view is the file's tensor with its axes in another order, or cut into more. That order is then given. */
static bool find_axes(struct view view, const struct shape *shape, int64_t count, int *axes)
{
    view.dims = dims_of_shape(shape);
    if (!view_is_dense(&view, count) || !view_align(&view))
        return false;
    int64_t steps[SHAPE_RANK_MAX];
    for (int axis = 0; axis < shape->rank; axis++) {
        const struct run *run;
        if (view_runs_of(&view, axis, &run) > 1)
            return false;
        steps[axis] = run ? run->step : 0;
        int at = axis;
        for (; at > 0 && steps[axes[at - 1]] < steps[axis]; at--)
            axes[at] = axes[at - 1];
        axes[at] = axis;
    }
    return true;
}

static struct value *in_file_order(struct lowering *to, const struct held *held)
{
    if (view_same_places(held->view, view_plain(held->dims)))
        return held->value;
    struct dims own = dims_of_shape(&held->value->tensor.shape);
    struct strided_attributes places = { .rank = own.rank + 1, .axes = { { 1, 0 } } };
    for (int level = 0; level < own.rank; level++) {
        int axis = held->value->saved.axes[level];
        places.axes[level + 1] = (struct strided_axis){ own.sizes[axis], dims_between(&own, axis + 1, own.rank) };
    }
    return spread_apply(to->graph, to->step->name, held->value, &places, held->value->saved.shape);
}

struct err *weight_fetch(struct lowering *to, struct term *term, const struct shape *shape, struct value **value)
{
    struct held *held = &to->held[term->weight->index];
    int axes[SHAPE_RANK_MAX] = { 0 };
    if (!held->value) {
        bool as_viewed = shape && find_axes(term->view, shape, dims_count(&held->dims), axes);
        TRY(hold(to, term->weight, term->start, as_viewed ? shape : NULL));
        assert(held->value);
        if (as_viewed) {
            held->view = term->view;
            memcpy(held->value->saved.axes, axes, sizeof axes);
        }
    }
    bool same = shape && view_same_places(held->view, term->view);
    *value = same ? held->value : in_file_order(to, held);
    if (same)
        term->view = view_plain(term->view.dims);
    return NULL;
}

struct err *weights_keep_the_rest(struct lowering *to)
{
    for (const struct edge *edge = to->file->edges; edge < to->file->edges + to->file->n_edges; edge++) {
        struct held *held = &to->held[edge->index];
        if (!edge->named || held->value || dims_count(&held->dims) == 0)
            continue;
        held->frozen = true;
        TRY(hold(to, edge, (struct start){ 0 }, NULL));
    }
    return NULL;
}

static bool is_within(const struct edge *edge, const char *module)
{
    bool within = text_equal(module, IMPORTED_ALL);
    for (size_t i = 0; !within && i <= edge->n_aliases; i++) {
        const char *name = i < edge->n_aliases ? edge->aliases[i] : edge->name;
        within = text_starts_with(name, module) && strchr(".", name[strlen(module)]);
    }
    return within;
}

static bool is_among(const struct edge *edge, const char *const *modules)
{
    while (modules && *modules && !is_within(edge, *modules))
        modules++;
    return modules && *modules;
}

struct err *imported_check_module(const struct imported *file, const char *module)
{
    AUTO(arena) scratch = arena_new();
    const char **known = NULL;
    size_t count = 0;
    for (const struct edge *edge = file->edges; edge < file->edges + file->n_edges; edge++) {
        if (!edge->stored || !edge->varies)
            continue;
        if (is_within(edge, module))
            return NULL;
        for (const char *end = edge->name; *end; end += *end == '.') {
            end = strchrnul(end, '.');
            *ARENA_PUSH(scratch, known, count) = arena_copy(scratch, edge->name, end - edge->name);
        }
    }
    *ARENA_PUSH(scratch, known, count) = NULL;
    const char *nearest = text_nearest(module, known);
    if (nearest)
        return err_new(ERR_INVALID, "%s has no layer or weight called '%.200s'; did you mean '%s'?", file->path, module,
                       nearest);
    return err_new(ERR_INVALID, "%s has no layer or weight called '%.200s'; `ffdl-learner check` lists its names",
                   file->path, module);
}

static struct err *renew(struct lowering *to, const struct edge *edge, int axis, int64_t units)
{
    struct held *held = &to->held[edge->index];
    if (edge->n_readers > 1 || axis < 0 || axis >= held->dims.rank)
        return err_new(ERR_INVALID,
                       "its last layer cannot be replaced, since %s is tied to another, or is not a plain "
                       "weight or bias; replace it in PyTorch",
                       edge->name);
    held->dims.sizes[axis] = units;
    held->anew = true;
    held->frozen = false;
    return term_check_dims(to, &held->dims);
}

static struct err *replace_head(struct lowering *to, int64_t units)
{
    for (const struct step *step = to->file->steps + to->file->n_steps; step-- > to->file->steps;) {
        bool conv = proto_is(step->node, "Conv"), turned = conv || proto_int(step->node, "transB", 0), unused;
        if (!conv && !proto_is(step->node, "Gemm") && !proto_is(step->node, "MatMul"))
            continue;
        const struct edge *weight = edge_source(step_input(step, 1), &turned);
        if (!weight || !weight->parameter)
            continue;
        const struct step *add = edge_sole_reader(step->out[0], "Add");
        const struct edge *bias = edge_source(step_input(step, 2)
                                                  ?: add ? step_other(add, step->out[0])
                                                         : NULL,
                                              &unused);
        TRY(renew(to, weight, turned ? 0 : 1, units));
        return bias && bias->parameter ? renew(to, bias, to->held[bias->index].dims.rank - 1, units) : NULL;
    }
    return err_new(ERR_INVALID, "it has no linear or convolutional layer for `head` to replace");
}

struct err *weights_plan(struct lowering *to, const struct imported_changes *changes)
{
    for (const struct edge *edge = to->file->edges; edge < to->file->edges + to->file->n_edges; edge++) {
        if (!edge->stored)
            continue;
        bool frozen = is_among(edge, changes->freeze) && !is_among(edge, changes->unfreeze);
        to->held[edge->index] = (struct held){ literal_of(edge->stored).dims, frozen,
                                               .anew = changes->new_weights && edge->varies && !frozen };
    }
    return changes->head_units > 0 ? replace_head(to, changes->head_units) : NULL;
}
