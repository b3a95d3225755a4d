/* Terms, and their views. */
#include "import/term.h"

#include <inttypes.h>

struct err *term_check_dims(const struct lowering *to, const struct dims *dims)
{
    if (dims->rank > DIMS_RANK_MAX)
        return err_new(ERR_INVALID, "it needs a tensor of %d axes, over the limit of %d", dims->rank, DIMS_RANK_MAX);
    if (!dims_are_sound(dims))
        return err_new(ERR_INVALID, "it needs a tensor of %s, which is not of 0 to %d elements",
                       dims_text(to->scratch, dims), DIMS_COUNT_MAX);
    return NULL;
}

struct err *term_mixes_samples(void)
{
    return err_new(ERR_INVALID, "it mixes the samples of a batch or tells them apart, which only batch norm may do; "
                                "if the first axis of each input is not the batch, make it so");
}

struct term term_of_literal(struct literal literal)
{
    return (struct term){ TERM_FIXED, view_plain(literal.dims), .scale = 1, .fixed = literal };
}

struct err *term_spend(struct lowering *to, int64_t numbers)
{
    to->numbers_left -= numbers;
    if (to->numbers_left >= 0)
        return NULL;
    return err_new(ERR_INVALID,
                   "its constant of %" PRId64 " numbers takes the model past the limit of %d that are worked "
                   "out from constants",
                   numbers, IMPORTED_FOLDED_MAX);
}

struct err *term_new_fixed(struct lowering *to, struct dims dims, bool real, struct term *term, double **numbers)
{
    TRY(term_check_dims(to, &dims));
    TRY(term_spend(to, dims_count(&dims)));
    *numbers = ARENA_NEW(to->scratch, double, dims_count(&dims));
    *term = term_of_literal((struct literal){ real ? TYPE(DOUBLE) : LITERAL_WHOLE, dims, *numbers });
    return NULL;
}

struct term term_scalar(struct lowering *to, double number)
{
    return term_of_literal((struct literal){ TYPE(DOUBLE), .data = arena_copy(to->scratch, &number, sizeof number) });
}

struct term term_of_value(struct value *value, struct view layout, bool batched)
{
    return (struct term){ TERM_VALUE, layout, .scale = 1, .batched = batched, .value = value };
}

bool term_is_scalar(const struct term *term, double *number)
{
    bool scalar = term->kind == TERM_FIXED && term_count(term) == 1;
    *number = scalar ? term_number(term, 0) : 0;
    return scalar;
}

struct term term_distinct(const struct term *term)
{
    struct term distinct = *term;
    distinct.view = (struct view){ DIMS(MIN(term_count(term), 1)), .first = term->view.first };
    for (const struct run *run = term->view.runs; run < term->view.runs + term->view.n_runs; run++)
        if (run->step != 0) {
            distinct.view.runs[distinct.view.n_runs++] = *run;
            distinct.view.dims.sizes[0] *= run->count;
        }
    return distinct;
}

bool term_is_uniform(const struct term *term, double *number)
{
    struct term distinct = term_distinct(term);
    bool uniform = term->kind == TERM_FIXED && term_count(term) > 0;
    *number = uniform ? term_number(term, 0) : 0;
    for (int64_t i = 1; uniform && i < term_count(&distinct); i++)
        uniform = term_number(&distinct, i) == *number;
    return uniform;
}

struct err *term_reshape(struct lowering *to, struct term *term, struct dims dims)
{
    TRY(term_check_dims(to, &dims));
    if (dims_count(&dims) != term_count(term))
        return err_new(ERR_INVALID, "%s cannot be seen as %s", term_text(to, term), dims_text(to->scratch, &dims));
    term->view.dims = dims;
    return NULL;
}

/* Copies it into its own order, in which any axes can be cut that do not cut through the samples. */
static struct err *put_in_order(struct lowering *to, struct term *term)
{
    const struct term before = *term;
    if (term->kind == TERM_FIXED) {
        double *numbers;
        TRY(term_new_fixed(to, DIMS(term_count(term)), type_is_real(term->fixed.type), term, &numbers));
        for (int64_t i = 0; i < term_count(term); i++)
            numbers[i] = term_number(&before, i);
        term->view.dims = before.view.dims;
    } else {
        struct placing ordered = { view_ordered(term->view), .batched = term->batched };
        struct value *value;
        TRY(term_place(to, before, ordered, &value));
        *term = term_of_value(value, ordered.layout, ordered.batched);
    }
    return view_align(&term->view) ? NULL : term_mixes_samples();
}

struct err *term_align(struct lowering *to, struct term *term)
{
    return view_align(&term->view) ? NULL : put_in_order(to, term);
}

struct err *term_transpose(struct lowering *to, struct term *term, const int *order)
{
    TRY(term_align(to, term));
    view_transpose(&term->view, order);
    return NULL;
}

struct err *term_turn(struct lowering *to, struct term *term)
{
    int order[DIMS_RANK_MAX], rank = term_rank(term);
    for (int axis = 0; axis < rank; axis++)
        order[axis] = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
    return term_transpose(to, term, order);
}

struct err *term_broadcast(struct lowering *to, struct term *term, struct dims dims)
{
    struct dims both = term_dims(term);
    if (dims_equal(&both, &dims))
        return NULL;
    if (!dims_broadcast(&both, &dims) || !dims_equal(&both, &dims))
        return err_new(ERR_INVALID, "%s does not broadcast to %s", term_text(to, term), dims_text(to->scratch, &dims));
    TRY(term_check_dims(to, &dims));
    TRY(term_align(to, term));
    view_broadcast(&term->view, &dims);
    return NULL;
}

static bool has_samples_along(const struct term *term, int axis)
{
    const struct run *samples = view_samples(&term->view);
    return samples && samples->axis == axis;
}

struct err *term_slice(struct lowering *to, struct term *term, int axis, int64_t first, int64_t count, int64_t step)
{
    if (count == term->view.dims.sizes[axis] && (step == 1 || count == 1))
        return NULL;
    if (term->kind != TERM_FIXED && (count == 0 || (count > 1 && step < 0)))
        return err_new(ERR_INVALID, "only a constant can be reversed, or cut to nothing");
    const struct run *run;
    TRY(term_align(to, term));
    if (has_samples_along(term, axis))
        return term_mixes_samples();
    if (view_runs_of(&term->view, axis, &run) > 1)
        TRY(put_in_order(to, term));
    int64_t own_step = view_runs_of(&term->view, axis, &run) > 0 ? run->step : 0;
    term->view.first += count > 0 ? first * own_step : 0;
    view_set_axis(&term->view, axis, count, count > 1 ? step * own_step : 0);
    return NULL;
}

struct err *term_layout_along(struct lowering *to, struct term *term, int axis, int64_t size, struct view *layout)
{
    TRY(term_align(to, term));
    if (has_samples_along(term, axis))
        return term_mixes_samples();
    *layout = view_packed(term->view);
    view_set_axis(layout, axis, size, STEP_INNERMOST);
    TRY(term_check_dims(to, &layout->dims));
    *layout = view_packed(*layout);
    return NULL;
}
