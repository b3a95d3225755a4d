/* Activations, dropout and softmax. */
#include "ops/activations.h"

#include "import/rules.h"
#include "ops/dropout.h"
#include "ops/softmax.h"

static struct err *apply_layer(struct lowering *to, struct term *term, const struct layer_type *type, double setting)
{
    /* The step's name need not be its own, and dropout draws by the name. */
    const char *name = arena_printf(to->scratch, "%s:%td", to->step->name, to->step - to->file->steps);
    struct layer layer = { name, &setting, to->batch->step, .seed = to->batch->seed };
    TRY(term_settle(to, term));
    return type->build(to->graph, &layer, term->value, &term->value);
}

struct err *lower_activation(struct lowering *to, struct term *in, struct term *out)
{
    *out = in[0];
    return apply_layer(to, out, to->step->rule->layer, 0);
}

struct err *lower_curve(struct lowering *to, struct term *in, struct term *out)
{
    struct curve curve = to->step->rule->curve;
    if (curve.kind == CURVE_LEAKY || curve.kind == CURVE_ELU)
        curve.a = proto_float(to->step->node, "alpha", curve.a);
    *out = in[0];
    return curve.kind == CURVE_LINE ? term_scale(to, out, curve.a) : term_curve(to, out, curve);
}

struct err *lower_clip(struct lowering *to, struct term *in, struct term *out)
{
    double least = -INFINITY, most = INFINITY;
    TRY(setting_number(to, &in[1], "min", &least));
    TRY(setting_number(to, &in[2], "max", &most));
    *out = in[0];
    return term_curve(to, out, (struct curve){ CURVE_CLIP, (float)fmin(least, most), (float)most });
}

static struct err *hard_sigmoid(struct lowering *to, struct term *term, float slope, float offset)
{
    TRY(term_curve(to, term, (struct curve){ CURVE_LINE, slope, offset }));
    return term_curve(to, term, (struct curve){ CURVE_CLIP, 0, 1 });
}

struct err *lower_hard_sigmoid(struct lowering *to, struct term *in, struct term *out)
{
    *out = in[0];
    return hard_sigmoid(to, out, proto_float(to->step->node, "alpha", 0.2f), proto_float(to->step->node, "beta", 0.5f));
}

struct err *lower_hard_swish(struct lowering *to, struct term *in, struct term *out)
{
    *out = in[0];
    return hard_sigmoid(to, out, 1.f / 6, 0.5f) ?: term_multiply(to, out, in[0]);
}

/* The approximation by tanh is x sigmoid(k x (1 + 0.044715 x^2)), where k is twice the root of 2 / pi. */
struct err *lower_gelu(struct lowering *to, struct term *in, struct term *out)
{
    const float k = (float)(M_2_SQRTPI * M_SQRT2);
    *out = in[0];
    if (!proto_says(to->step->node, "approximate", "tanh"))
        return apply_layer(to, out, &layer_gelu, 0);
    TRY(term_curve(to, out, (struct curve){ CURVE_POWER, .a = 2 }));
    TRY(term_curve(to, out, (struct curve){ CURVE_LINE, 0.044715f * k, k }));
    TRY(term_multiply(to, out, in[0]));
    TRY(apply_layer(to, out, &layer_sigmoid, 0));
    return term_multiply(to, out, in[0]);
}

/* What one of the last few nodes made `value` of, if it did so by nearly this curve; else NULL. */
static const struct value *before_curve(const struct graph *graph, const struct value *value, struct curve expected)
{
    enum { LOOK_BACK = 8 };
    for (size_t back = 1; back <= MIN(graph->n_nodes, LOOK_BACK); back++) {
        const struct node *node = graph->nodes[graph->n_nodes - back];
        const struct curve *curve = node->attributes;
        if (node->op == &op_curve && node->out[0] == value && curve->kind == expected.kind &&
            fabsf(curve->a - expected.a) < 1e-6f && curve->b == expected.b)
            return node->in[0];
    }
    return NULL;
}

/* x (1 + erf(x / root 2)) / 2, whose last factor is somewhere among the scales. */
struct err *match_gelu(struct lowering *to, struct term *a, struct term b, bool *matched)
{
    *matched = false;
    if (a->kind != TERM_VALUE || b.kind != TERM_VALUE || !dims_equal(&a->view.dims, &b.view.dims) ||
        !view_same_places(a->view, b.view))
        return NULL;
    const struct value *erf = before_curve(to->graph, a->value, (struct curve){ CURVE_LINE, 1, 1 });
    const struct value *shrunk = before_curve(to->graph, erf, (struct curve){ .kind = CURVE_ERF });
    if (before_curve(to->graph, shrunk, (struct curve){ CURVE_LINE, .a = (float)M_SQRT1_2 }) != b.value)
        return NULL;
    float scale = 2 * a->scale * b.scale;
    *matched = true;
    *a = term_of_value(b.value, b.view, b.batched);
    return apply_layer(to, a, &layer_gelu, 0) ?: term_scale(to, a, scale);
}

/* It is on in training unless the file says that it is off: one exporter does not say for attention's. */
struct err *lower_dropout(struct lowering *to, struct term *in, struct term *out)
{
    double rate = 0.5, trains = 1, most = layer_dropout.form.settings[0].max;
    TRY(setting_number(to, &in[1], "ratio", &rate));
    TRY(setting_number(to, &in[2], "training_mode", &trains));
    *out = in[0];
    if (!to->batch->step || trains == 0 || rate == 0)
        return NULL;
    if (!(rate > 0 && (float)rate <= (float)most))
        return err_new(ERR_INVALID, "its ratio is %g; use one from 0 to %g", rate, most);
    return scores_settle(to, out) ?: apply_layer(to, out, &layer_dropout, rate);
}

/* Gives the term as a value whose rows run along the axis. */
static struct err *take_rows(struct lowering *to, struct term *term, int axis)
{
    struct placing rows = { .batched = term->batched, .width = term->view.dims.sizes[axis] };
    struct value *value;
    TRY(term_layout_along(to, term, axis, rows.width, &rows.layout));
    TRY(term_place(to, *term, rows, &value));
    *term = term_of_value(value, rows.layout, rows.batched);
    return NULL;
}

struct err *term_softmax(struct lowering *to, struct term *term, int axis)
{
    float scale = term->scale > 0 ? term->scale : 1;
    term->scale = term->scale > 0 ? 1 : term->scale;
    TRY(take_rows(to, term, axis));
    term->value = softmax_apply(to->graph, to->step->name, term->value, scale);
    return NULL;
}

/* Before opset 13 it goes over all the axes from the one that it names, which are therefore made one. */
static struct err *find_softmax_axis(struct lowering *to, struct term *term, int *axis)
{
    bool old = to->file->opset < 13;
    struct dims dims = term_dims(term);
    TRY(setting_axis(proto_int(to->step->node, "axis", old ? 1 : -1), dims.rank, axis));
    if (!old || *axis == dims.rank - 1)
        return NULL;
    dims.sizes[*axis] = dims_between(&dims, *axis, dims.rank);
    dims.rank = *axis + 1;
    return scores_settle(to, term) ?: term_reshape(to, term, dims);
}

struct err *lower_softmax(struct lowering *to, struct term *in, struct term *out)
{
    int axis;
    *out = in[0];
    TRY(find_softmax_axis(to, out, &axis));
    if (out->kind == TERM_SCORES && !out->softened && axis == term_rank(out) - 1) {
        out->softened = true;
        return NULL;
    }
    TRY(scores_settle(to, out));
    return term_softmax(to, out, axis) ?: term_reshape(to, out, term_dims(&in[0]));
}

struct err *lower_log_softmax(struct lowering *to, struct term *in, struct term *out)
{
    int axis;
    *out = in[0];
    TRY(find_softmax_axis(to, out, &axis));
    TRY(take_rows(to, out, axis));
    struct term highest = *out;
    TRY(term_layout_along(to, out, axis, 1, &highest.view));
    highest.value = highest_apply(to->graph, to->step->name, out->value);
    highest.scale = -1;
    TRY(term_add(to, out, highest));

    struct term total = *out;
    TRY(term_curve(to, &total, (struct curve){ .kind = CURVE_EXP }));
    TRY(term_sum(to, &total, 1u << axis, false));
    TRY(term_curve(to, &total, (struct curve){ .kind = CURVE_LOG }));
    TRY(term_scale(to, &total, -1));
    return term_add(to, out, total) ?: term_reshape(to, out, term_dims(&in[0]));
}
