/* From terms to values that lie as an op needs them. */
#include <inttypes.h>
#include <isa-l/crc64.h>

#include "base/text.h"
#include "import/term.h"
#include "ops/avg_pool.h"
#include "ops/strided.h"

static int64_t count_of_each(const struct view *layout)
{
    const struct run *samples = view_samples(layout);
    return dims_count(&layout->dims) / (samples ? samples->count : 1);
}

struct shape placing_shape(const struct lowering *to, const struct view *layout, bool batched, int64_t width)
{
    int64_t samples = batched ? to->samples : 1, each = count_of_each(layout);
    return width == 0 || width == each ? SHAPE(samples, each) : SHAPE(samples, each / width, width);
}

/* Whether what is not batched, but has been given the first axis of a batch, is alike all along it. */
static bool is_alike_for_all(const struct term *term)
{
    bool repeated = true, alike = term->kind == TERM_FIXED;
    for (const struct run *run = term->view.runs; run < term->view.runs + term->view.n_runs; run++)
        repeated &= run->axis > 0 || run->step == 0;
    int64_t count = term_count(term), each = count / term->view.dims.sizes[0];
    for (int64_t i = each; !repeated && alike && i < count; i++)
        alike = term_number(term, i) == term_number(term, i - each);
    return repeated || alike;
}

/* Leaves a view of one sample, whose elements come in the order that they are to have in memory. */
static struct err *arrange(struct lowering *to, struct term *term, struct view layout)
{
    int order[VIEW_RUNS_MAX];
    view_merge(&layout);
    if (layout.n_runs > VIEW_RUNS_MAX - 2)
        return err_new(ERR_INVALID, "its operand has been cut and transposed into too many pieces");
    view_memory_order(&layout, order);
    term->view.dims.rank = layout.n_runs;
    for (int i = 0; i < layout.n_runs; i++)
        term->view.dims.sizes[i] = layout.runs[i].count;
    const struct run *wanted = view_samples(&layout);
    if (layout.n_runs > 1 || wanted)
        TRY(term_transpose(to, term, order));
    const struct run *samples = view_samples(&term->view);
    TRY(term->kind == TERM_FIXED ? term_spend(to, term_count(term)) : NULL);
    if (samples ? !wanted || samples->axis > 0 : wanted && !is_alike_for_all(term))
        return term_mixes_samples();
    if (wanted)
        view_set_axis(&term->view, 0, 1, 0);
    view_merge(&term->view);
    return NULL;
}

static struct strided_attributes places_of(const struct view *view, int64_t samples, int64_t sample_step)
{
    struct strided_attributes places = { view->first, 1, { { samples, sample_step } } };
    for (const struct run *run = view->runs; run < view->runs + view->n_runs; run++)
        places.axes[places.rank++] = (struct strided_axis){ run->count, run->step };
    return places;
}

/* Graphs share it by its name, which therefore follows from all that it holds. */
static struct err *new_constant(struct lowering *to, struct term *term, struct shape shape, struct value **value)
{
    int64_t count = term_count(term);
    TRY(term_spend(to, count));
    float *numbers = ARENA_NEW(to->graph->arena, float, count);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = (float)term_number(term, i);
    const char *name = arena_printf(to->scratch, "constant/%s/%016" PRIx64, shape_text(to->scratch, &shape),
                                    crc64_ecma_refl(0, (const uint8_t *)numbers, count * sizeof *numbers));
    term->view = view_plain(term->view.dims);
    for (size_t i = 0; i < to->graph->n_values; i++)
        if ((*value = to->graph->values[i])->start && text_equal((*value)->name, name))
            return NULL;
    *value = graph_value(to->graph, VALUE_STATE, name, DTYPE_F32, shape);
    (*value)->start = numbers;
    return NULL;
}

static bool is_whole_and_in_order(const struct term *term, const struct value *value)
{
    int64_t each = tensor_count(&value->tensor) / (term->batched ? value->tensor.shape.dims[0] : 1);
    return term_count(term) == each && view_same_places(term->view, view_plain(term->view.dims));
}

static struct value *spread_out(struct lowering *to, const struct term *term, struct value *from, int64_t samples,
                                struct shape shape)
{
    int64_t sample_step = term->batched ? tensor_count(&from->tensor) / samples : 0;
    struct strided_attributes places = places_of(&term->view, samples, sample_step);
    return spread_apply(to->graph, to->step->name, from, &places, shape);
}

static struct value *scaled(struct lowering *to, struct value *value, float scale)
{
    return scale == 1 ? value : curve_apply(to->graph, to->step->name, value, (struct curve){ CURVE_LINE, scale, 0 });
}

static struct err *fetch(struct lowering *to, struct term *term, struct shape shape, bool weights, struct value **value)
{
    if (term->kind == TERM_FIXED)
        return new_constant(to, term, shape, value);
    if (term->kind == TERM_WEIGHT)
        return weight_fetch(to, term, weights ? &shape : NULL, value);
    *value = term->value;
    if (term->value->tensor.type != DTYPE_F32)
        return err_new(ERR_INVALID, "it computes with ids, which can only be looked up in an embedding");
    return NULL;
}

static bool fits(const struct shape *shape, const struct placing *placing)
{
    if (placing->shape.rank > 0)
        return shape_equal(shape, &placing->shape);
    return placing->width == 0 || (shape->rank > 1 && shape_last(shape) == placing->width);
}

/* A parameter is always copied: an op such as `add` gives all its inputs one gradient, and a parameter needs its own.
 */
struct err *term_place(struct lowering *to, struct term term, struct placing placing, struct value **value)
{
    struct shape shape =
        placing.shape.rank > 0 ? placing.shape : placing_shape(to, &placing.layout, placing.batched, placing.width);
    struct shape of_one = shape;
    of_one.dims[0] = 1;
    TRY(arrange(to, &term, placing.layout));
    TRY(fetch(to, &term, of_one, false, value));
    if (term.batched != placing.batched || (*value)->role == VALUE_PARAMETER || !is_whole_and_in_order(&term, *value) ||
        !fits(&(*value)->tensor.shape, &placing))
        *value = spread_out(to, &term, *value, shape.dims[0], shape);
    *value = scaled(to, *value, term.scale);
    return NULL;
}

struct err *term_place_weights(struct lowering *to, struct term term, struct shape shape, struct start start,
                               struct value **value)
{
    *value = NULL;
    if (term.kind == TERM_ABSENT)
        return NULL;
    if (term.batched)
        return err_new(ERR_INVALID, "its weights depend on the input");
    if (term_count(&term) != shape_count(&shape))
        return err_new(ERR_INVALID, "it needs weights of %s, but has %s", shape_text(to->scratch, &shape),
                       term_text(to, &term));
    if (term.kind == TERM_WEIGHT)
        term.start = start;
    TRY(fetch(to, &term, shape, true, value));
    if (!is_whole_and_in_order(&term, *value) || !shape_equal(&(*value)->tensor.shape, &shape))
        *value = spread_out(to, &term, *value, 1, shape);
    *value = scaled(to, *value, term.scale);
    return NULL;
}

struct err *term_settle(struct lowering *to, struct term *term)
{
    struct placing packed = { view_packed(term->view), .batched = term->batched };
    struct value *value;
    TRY(term_place(to, *term, packed, &value));
    *term = term_of_value(value, packed.layout, packed.batched);
    return NULL;
}

/* The sum over all of an image's pixels or a sequence's positions, for which there is a layer. */
static bool is_global_pool(const struct strided_attributes *places, const struct shape *x, int64_t each)
{
    return places->rank == 3 && places->axes[1].step == 0 && places->axes[2].step == 1 &&
           places->axes[2].count == each && shape_last(x) == each && x->rank >= RANK_SEQUENCES;
}

struct err *term_collect(struct lowering *to, struct term *term, struct view places, struct view layout)
{
    float scale = term->scale;
    term->scale = 1;
    TRY(term_settle(to, term));
    /* They were cut from the term's own runs, so arranging them copies nothing. */
    struct term target = term_of_value(term->value, places, term->batched);
    TRY(arrange(to, &target, term->view));
    if (target.value != term->value)
        return err_new(ERR_INVALID, "its operand has been cut and transposed into too many pieces");

    struct shape shape = placing_shape(to, &layout, term->batched, 0);
    struct strided_attributes strided = places_of(&target.view, shape.dims[0], shape.dims[1]);
    struct value *sums;
    if (is_global_pool(&strided, &term->value->tensor.shape, shape.dims[1])) {
        sums = global_pool_apply(to->graph, to->step->name, term->value, scale);
        scale = 1;
    } else {
        sums = collect_apply(to->graph, to->step->name, term->value, &strided, shape);
    }
    *term = term_of_value(sums, layout, term->batched);
    term->scale = scale;
    return NULL;
}
