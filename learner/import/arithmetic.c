/* Sums and products, element by element. */
#include "import/rules.h"
#include "ops/add.h"
#include "ops/embedding.h"
#include "ops/multiply.h"

static double plus(double a, double b)
{
    return a + b;
}

static double times(double a, double b)
{
    return a * b;
}

static double over(double a, double b)
{
    return a / b;
}

/* These two let a condition of 0 wipe out even an infinity. */
static double if_true(double condition, double number)
{
    return condition != 0 ? number : 0;
}

static double if_false(double condition, double number)
{
    return condition == 0 ? number : 0;
}

static bool are_fixed(const struct term *a, const struct term *b)
{
    return a->kind == TERM_FIXED && b->kind == TERM_FIXED;
}

static struct err *fold_alike(struct lowering *to, struct term *a, struct term b, double (*fold)(double, double))
{
    return fold_terms(to, *a, b, fold, type_is_real(a->fixed.type) || type_is_real(b.fixed.type), a);
}

/* Puts first the operand whose layout the result is to have. The latest leads, since an op may fuse with what made it.
 */
static struct err *choose_lead(struct lowering *to, struct term *a, struct term *b, struct dims *dims)
{
    *dims = term_dims(a);
    if (!dims_broadcast(dims, &b->view.dims))
        return err_new(ERR_INVALID, "%s and %s do not broadcast to one shape", term_text(to, a), term_text(to, b));
    bool later = a->kind == TERM_VALUE && b->kind == TERM_VALUE && b->value->index > a->value->index;
    bool swap = term_count(a) == term_count(b) ? later : term_count(b) > term_count(a);
    if (a->batched != b->batched)
        swap = b->batched;
    else if (a->kind == TERM_FIXED || b->kind == TERM_FIXED)
        swap = a->kind == TERM_FIXED;
    struct term first = swap ? *b : *a;
    *b = swap ? *a : *b;
    *a = first;
    return NULL;
}

/* Makes `a` a value, and gives `b` as one that lies alike. */
static struct err *line_up(struct lowering *to, struct term *a, struct term b, struct dims dims, struct value **other)
{
    TRY(scores_settle(to, a));
    TRY(scores_settle(to, &b));
    TRY(term_broadcast(to, a, dims));
    TRY(term_broadcast(to, &b, dims));
    TRY(term_settle(to, a));
    return term_place(to, b, (struct placing){ a->view, a->batched, .shape = a->value->tensor.shape }, other);
}

static struct err *add_to_each(struct lowering *to, struct term *a, struct term b, struct dims dims)
{
    struct value *table;
    TRY(scores_settle(to, a));
    TRY(term_broadcast(to, a, dims));
    TRY(term_broadcast(to, &b, dims));
    TRY(term_settle(to, a));
    TRY(term_place(to, b, (struct placing){ .layout = a->view }, &table));
    a->value = positions_apply(to->graph, to->step->name, a->value, table);
    return NULL;
}

struct err *term_add(struct lowering *to, struct term *a, struct term b)
{
    if (are_fixed(a, &b))
        return fold_alike(to, a, b, plus);
    struct dims dims;
    struct value *other;
    double number;
    TRY(choose_lead(to, a, &b, &dims));
    if (dims_equal(&dims, &a->view.dims) && scores_take_mask(a, &b))
        return NULL;
    if (term_is_uniform(&b, &number)) {
        TRY(scores_settle(to, a));
        TRY(number == 0 ? NULL : term_curve(to, a, (struct curve){ CURVE_LINE, 1, (float)number }));
        return term_broadcast(to, a, dims);
    }
    if (a->batched && !b.batched)
        return add_to_each(to, a, b, dims);
    TRY(line_up(to, a, b, dims, &other));
    a->value = add_build(to->graph, to->step->name, a->value, other);
    return NULL;
}

struct err *term_scale(struct lowering *to, struct term *term, double factor)
{
    if (term->kind == TERM_FIXED)
        return fold_terms(to, *term, term_scalar(to, factor), times, type_is_real(term->fixed.type), term);
    if (term->kind == TERM_SCORES && (term->softened || !(factor > 0)))
        TRY(scores_settle(to, term));
    if (term->kind == TERM_VALUE && term->value->tensor.type != DTYPE_F32)
        TRY(term_settle(to, term)); /* which refuses ids */
    term->scale *= (float)factor;
    return NULL;
}

struct err *term_multiply(struct lowering *to, struct term *a, struct term b)
{
    if (are_fixed(a, &b))
        return fold_alike(to, a, b, times);
    struct dims dims;
    struct value *other;
    double number;
    bool matched;
    TRY(choose_lead(to, a, &b, &dims));
    if (term_is_uniform(&b, &number)) {
        TRY(dims_equal(&dims, &a->view.dims) ? NULL : scores_settle(to, a));
        return term_scale(to, a, number) ?: term_broadcast(to, a, dims);
    }
    TRY(match_gelu(to, a, b, &matched));
    if (matched)
        return NULL;
    if (b.kind == TERM_WEIGHT)
        b.start = START_ONE;
    TRY(line_up(to, a, b, dims, &other));
    a->value = multiply_apply(to->graph, to->step->name, a->value, other);
    return NULL;
}

struct err *term_curve(struct lowering *to, struct term *term, struct curve curve)
{
    if (term->kind == TERM_FIXED) {
        const struct term before = *term;
        double *numbers;
        TRY(term_new_fixed(to, term_dims(&before), type_is_real(before.fixed.type), term, &numbers));
        for (int64_t i = 0, count = term_count(term); i < count; i++)
            numbers[i] = curve_at(curve, (float)term_number(&before, i));
        return NULL;
    }
    if (curve.kind == CURVE_LINE) {
        curve.a *= term->scale;
        term->scale = 1;
    }
    TRY(term_settle(to, term));
    term->value = curve_apply(to->graph, to->step->name, term->value, curve);
    return NULL;
}

struct err *lower_add(struct lowering *to, struct term *in, struct term *out)
{
    *out = in[0];
    return term_add(to, out, in[1]);
}

struct err *lower_subtract(struct lowering *to, struct term *in, struct term *out)
{
    *out = in[0];
    return term_scale(to, &in[1], -1) ?: term_add(to, out, in[1]);
}

struct err *lower_multiply(struct lowering *to, struct term *in, struct term *out)
{
    *out = in[0];
    return term_multiply(to, out, in[1]);
}

struct err *lower_divide(struct lowering *to, struct term *in, struct term *out)
{
    bool matched;
    *out = in[0];
    if (are_fixed(&in[0], &in[1]))
        return fold_alike(to, out, in[1], over);
    TRY(match_layer_norm(to, out, &matched));
    if (matched)
        return NULL;
    TRY(scores_settle(to, &in[1]));
    if (in[1].kind == TERM_WEIGHT)
        in[1].start = START_ONE;
    TRY(in[1].kind == TERM_FIXED ? fold_terms(to, term_scalar(to, 1), in[1], over, true, &in[1])
                                 : term_curve(to, &in[1], (struct curve){ CURVE_POWER, .a = -1 }));
    return term_multiply(to, out, in[1]);
}

struct err *lower_power(struct lowering *to, struct term *in, struct term *out)
{
    double power;
    *out = in[0];
    if (are_fixed(&in[0], &in[1]))
        return fold_terms(to, in[0], in[1], pow, type_is_real(in[0].fixed.type), out);
    if (!term_is_scalar(&in[1], &power) || term_rank(&in[1]) > term_rank(&in[0]))
        return err_new(ERR_INVALID, "its exponent is not a single constant");
    return term_curve(to, out, (struct curve){ CURVE_POWER, .a = (float)power });
}

struct err *lower_extreme(struct lowering *to, struct term *in, struct term *out)
{
    bool least = proto_is(to->step->node, "Min");
    *out = in[0];
    for (const struct term *other = in + 1; other < in + to->step->node->n_input; other++) {
        double bound;
        if (are_fixed(out, other))
            TRY(fold_alike(to, out, *other, least ? fmin : fmax));
        else if (term_is_scalar(other, &bound) && term_rank(other) <= term_rank(out))
            TRY(term_curve(to, out, (struct curve){ CURVE_CLIP, least ? -INFINITY : bound, least ? bound : INFINITY }));
        else
            return err_new(ERR_INVALID, "its bound is not a single constant");
    }
    return NULL;
}

/* Zeroes what the condition does not choose. */
static struct err *keep_where(struct lowering *to, struct term *term, struct term condition, bool truth)
{
    if (term->kind == TERM_FIXED)
        return fold_terms(to, condition, *term, truth ? if_true : if_false, type_is_real(term->fixed.type), term);
    TRY(fold_terms(to, condition, term_scalar(to, 1), truth ? if_true : if_false, true, &condition));
    return term_multiply(to, term, condition);
}

/* Whether adding `filler` does as well as choosing it. Zeroing the term first would turn an earlier mask into NaN. */
static bool is_drowned(const struct lowering *to, const struct term *term, const struct term *filler)
{
    double number;
    if (term->kind == TERM_FIXED || !term_is_uniform(filler, &number))
        return false;
    return number == -INFINITY || (number <= MASKED_MAX && edge_sole_reader(to->step->out[0], "Softmax"));
}

struct err *lower_where(struct lowering *to, struct term *in, struct term *out)
{
    double truth;
    if (term_is_uniform(&in[0], &truth)) {
        struct dims dims = term_dims(&in[0]);
        *out = in[truth != 0 ? 1 : 2];
        (void)!(dims_broadcast(&dims, &in[1].view.dims) && dims_broadcast(&dims, &in[2].view.dims));
        TRY(dims_equal(&dims, &out->view.dims) ? NULL : scores_settle(to, out));
        return term_broadcast(to, out, dims);
    }
    bool masks[] = { false, is_drowned(to, &in[1], &in[2]), is_drowned(to, &in[2], &in[1]) };
    for (int side = 1; side <= 2; side++)
        TRY(masks[side] ? NULL : keep_where(to, &in[side], in[0], side == 1));
    *out = in[1];
    return term_add(to, out, in[2]);
}

struct err *term_sum(struct lowering *to, struct term *term, unsigned axes, bool mean)
{
    TRY(term_align(to, term));
    const struct run *samples = view_samples(&term->view);
    if (samples && axes >> samples->axis & 1)
        return term_mixes_samples();
    struct view layout = view_packed(term->view);
    for (int axis = 0; axis < term_rank(term); axis++)
        if (axes >> axis & 1)
            view_set_axis(&layout, axis, 1, 0);
    layout = view_packed(layout);
    int64_t summed = term_count(term) / dims_count(&layout.dims);
    struct view places = layout;
    view_broadcast(&places, &term->view.dims);
    if (summed == 1)
        return NULL;
    term->scale /= mean && term->kind != TERM_FIXED ? (float)summed : 1;
    TRY(mean && term->kind == TERM_FIXED ? term_scale(to, term, 1 / (double)summed) : NULL);
    return term_collect(to, term, places, layout);
}

struct err *lower_reduce(struct lowering *to, struct term *in, struct term *out)
{
    const Onnx__NodeProto *node = to->step->node;
    struct dims list, dims = { 0 };
    unsigned axes;
    TRY(setting_list(to, &in[1], "axes", &list));
    TRY(setting_axes(&list, term_rank(&in[0]), &axes));
    if (list.rank == 0 && !proto_int(node, "noop_with_empty_axes", 0))
        axes = ~0u;
    if (term_count(&in[0]) == 0)
        return err_new(ERR_INVALID, "it has nothing to sum");
    *out = in[0];
    TRY(term_sum(to, out, axes, proto_is(node, "ReduceMean")));
    for (int axis = 0; axis < term_rank(out); axis++)
        if (!(axes >> axis & 1) || proto_int(node, "keepdims", 1))
            dims.sizes[dims.rank++] = out->view.dims.sizes[axis];
    return term_reshape(to, out, dims);
}
