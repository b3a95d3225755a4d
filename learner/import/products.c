/* Matrix products. One with weights is a dense layer. One of two activations is kept as scores, since a scale, a causal
 * mask, a softmax and another product may follow, which together are the op `attention`. If anything else comes
 * between, such as dropout, they are worked out by the general ops. */
#include <inttypes.h>

#include "import/rules.h"
#include "ops/attention.h"
#include "ops/concatenate.h"
#include "ops/dense.h"
#include "ops/matmul.h"

static int64_t size_back(const struct term *term, int back)
{
    return term->view.dims.sizes[term_rank(term) - back];
}

/* A flattened image is left where it lies, with its channels last, and the weight's rows take that order. Gives the
 * weight's shape for it. */
static struct err *order_rows(struct lowering *to, struct term *x, struct term *w, struct view *layout,
                              struct shape *shape)
{
    int axis = term_rank(x) - 1;
    int64_t inputs = size_back(x, 1), units = size_back(w, 1);
    TRY(term_layout_along(to, x, axis, inputs, layout));
    const struct view packed = view_packed(x->view);
    const struct run *pixels;
    *shape = SHAPE(inputs, units);
    if (view_runs_of(&packed, axis, &pixels) != 2 || pixels[-1].step != 1 || pixels->step != pixels[-1].count)
        return NULL;
    *layout = packed;
    *shape = SHAPE(pixels->count, pixels[-1].count, units);
    TRY(term_reshape(to, w, DIMS(pixels[-1].count, pixels->count, units)));
    return term_transpose(to, w, (int[]){ 1, 0, 2 });
}

static struct err *dense(struct lowering *to, struct term x, struct term w, struct term bias, struct term *out)
{
    int64_t inputs = size_back(&x, 1), units = size_back(&w, 1);
    struct placing rows = { .batched = x.batched };
    struct view result;
    struct shape shape;
    struct value *from, *weights, *biases;
    TRY(order_rows(to, &x, &w, &rows.layout, &shape));
    TRY(term_layout_along(to, &x, term_rank(&x) - 1, units, &result));
    TRY(term_place(to, x, rows, &from));
    TRY(term_place_weights(to, w, shape, start_for_inputs(inputs), &weights));
    TRY(term_place_weights(to, bias, SHAPE(units), START_ZERO, &biases));
    shape = placing_shape(to, &result, x.batched, units);
    *out = term_of_value(dense_apply(to->graph, to->step->name, from, weights, biases, shape), result, x.batched);
    return NULL;
}

/* The matrices of `like`, one after another, but of these sizes. */
static struct view matrices_like(const struct term *like, int64_t rows, int64_t columns, bool turned)
{
    struct view layout = view_ordered(like->view);
    int rank = term_rank(like);
    view_set_axis(&layout, rank - 2, rows, STEP_INNERMOST - turned);
    view_set_axis(&layout, rank - 1, columns, STEP_INNERMOST - !turned);
    return view_packed(layout);
}

/* Their leading axes are the same. */
static struct err *multiply_pairs(struct lowering *to, struct term a, struct term b, struct term *out)
{
    TRY(term_align(to, &a));
    TRY(term_align(to, &b));
    const struct term *like = a.batched ? &a : &b;
    const struct run *samples = view_samples(&like->view), *along_depth;
    if (samples && samples->axis >= term_rank(like) - 2)
        return term_mixes_samples();
    struct matmul_attributes n = { .rows = size_back(&a, 2), .columns = size_back(&b, 1), .depth = size_back(&a, 1) };
    n.b_turned = view_runs_of(&b.view, term_rank(&b) - 2, &along_depth) > 0 && along_depth->step == 1;
    struct placing left = { matrices_like(like, n.rows, n.depth, false), .batched = like->batched };
    struct placing right = { matrices_like(like, n.depth, n.columns, n.b_turned), .batched = like->batched };
    struct view result = matrices_like(like, n.rows, n.columns, false);
    struct shape shape = placing_shape(to, &result, like->batched, n.columns);
    n.count = shape_count(&shape) / n.rows / n.columns;

    float scale = a.scale * b.scale;
    struct value *first, *second;
    a.scale = b.scale = 1;
    TRY(term_place(to, a, left, &first));
    TRY(term_place(to, b, right, &second));
    *out = term_of_value(matmul_apply(to->graph, to->step->name, first, second, n, shape), result, like->batched);
    out->scale = scale;
    return NULL;
}

static struct err *add_causal_mask(struct lowering *to, struct term *scores)
{
    int64_t length = size_back(scores, 1);
    struct term mask;
    double *numbers;
    TRY(term_new_fixed(to, DIMS(length, length), true, &mask, &numbers));
    for (int64_t i = 0; i < length * length; i++)
        numbers[i] = i % length > i / length ? -INFINITY : 0;
    float scale = scores->scale; /* which does nothing to such a mask, and so may wait for the softmax */
    scores->scale = 1;
    TRY(term_add(to, scores, mask));
    scores->scale = scale;
    return NULL;
}

struct err *scores_settle(struct lowering *to, struct term *term)
{
    if (term->kind != TERM_SCORES)
        return NULL;
    const struct term scores = *term;
    TRY(multiply_pairs(to, scores.factors[0], scores.factors[1], term));
    term->scale = scores.scale;
    TRY(scores.causal ? add_causal_mask(to, term) : NULL);
    return scores.softened ? term_softmax(to, term, term_rank(term) - 1) : NULL;
}

bool scores_take_mask(struct term *scores, const struct term *mask)
{
    if (scores->kind != TERM_SCORES || mask->kind != TERM_FIXED)
        return false;
    struct term distinct = term_distinct(mask);
    bool none = true;
    for (int64_t i = 0; none && i < term_count(&distinct); i++)
        none = term_number(&distinct, i) == 0;
    int64_t length = size_back(scores, 1);
    bool causal = !none && !scores->softened && scores->scale > 0 && size_back(scores, 2) == length &&
                  term_rank(mask) >= 2 && size_back(mask, 1) == length && size_back(mask, 2) == length;
    causal = causal && (term_count(&distinct) == length * length || term_count(&distinct) == term_count(mask));
    for (int64_t i = 0, count = term_count(&distinct); causal && i < count; i++)
        causal = i % length > i / length % length ? term_number(mask, i) <= MASKED_MAX : term_number(mask, i) == 0;
    scores->causal |= causal;
    return none || causal;
}

/* From (samples and heads, length, head) to (samples, length, heads, head). */
static struct err *by_positions(struct lowering *to, struct term *term, const struct attention_attributes *n)
{
    TRY(term_reshape(to, term, DIMS(to->file->samples, n->heads, n->length, n->head_size)));
    return term_transpose(to, term, (int[]){ 0, 2, 1, 3 });
}

/* Whether the three lie side by side in one value, as one linear layer leaves them. */
static bool are_packed(const struct lowering *to, const struct term *parts, const struct attention_attributes *n)
{
    int64_t width = n->heads * n->head_size;
    struct view view = view_of_samples(DIMS(to->file->samples, n->length, width), to->file->samples);
    bool packed = view_align(&view);
    view_set_axis(&view, 1, n->length, 3 * width);
    for (int i = 0; i < 3; i++, view.first += width)
        packed = packed && parts[i].kind == TERM_VALUE && parts[i].value == parts[0].value && parts[i].scale == 1 &&
                 parts[i].value->tensor.type == DTYPE_F32 && view_same_places(parts[i].view, view);
    return packed && tensor_count(&parts[0].value->tensor) == n->samples * n->length * 3 * width;
}

static struct err *attend(struct lowering *to, const struct term *scores, struct term values, struct term *out)
{
    struct dims dims = term_dims(&values);
    struct attention_attributes n = { to->samples, size_back(&values, 2), .head_size = size_back(&values, 1),
                                      .causal = scores->causal };
    n.heads = dims_between(&dims, 0, dims.rank - 2) / to->file->samples;
    struct term parts[] = { scores->factors[0], scores->factors[1], values };
    float beyond_usual = scores->scale * sqrtf((float)n.head_size);
    parts[0].scale = fabsf(beyond_usual - 1) < 1e-6f ? 1 : beyond_usual;
    TRY(term_turn(to, &parts[1]));
    for (int i = 0; i < 3; i++)
        TRY(by_positions(to, &parts[i], &n));

    struct placing rows = { view_of_samples(term_dims(&parts[0]), to->file->samples), true,
                            .width = n.heads * n.head_size };
    struct value *qkv = are_packed(to, parts, &n) ? parts[0].value : NULL, *part;
    for (int i = qkv ? 3 : 0; i < 3; i++) {
        TRY(term_place(to, parts[i], rows, &part));
        qkv = i == 0 ? part : concatenate_apply(to->graph, to->step->name, qkv, part);
    }
    *out = term_of_value(attention_apply(to->graph, to->step->name, qkv, n), rows.layout, true);
    return term_transpose(to, out, (int[]){ 0, 2, 1, 3 }) ?: term_reshape(to, out, dims);
}

static bool starts_with_samples(const struct lowering *to, const struct term *term)
{
    int64_t matrices = dims_between(&term->view.dims, 0, term_rank(term) - 2), samples = to->file->samples;
    return term->batched && matrices % samples == 0 && (samples == 1 || term->view.runs[0].samples);
}

static bool is_attention(const struct lowering *to, const struct term *scores, const struct term *values)
{
    return scores->kind == TERM_SCORES && scores->softened && values->kind == TERM_VALUE &&
           dims_equal(&scores->factors[0].view.dims, &values->view.dims) &&
           size_back(scores, 1) == size_back(scores, 2) && size_back(scores, 1) <= ATTENTION_LENGTH_MAX &&
           starts_with_samples(to, &scores->factors[0]) && starts_with_samples(to, &scores->factors[1]) &&
           starts_with_samples(to, values);
}

/* Gives both the leading axes that they broadcast to, and sets `dims` to those of their product. */
static struct err *pair_up(struct lowering *to, struct term *in, struct dims *dims)
{
    struct dims lead = term_dims(&in[0]), other = term_dims(&in[1]);
    lead.rank -= 2;
    other.rank -= 2;
    if (!dims_broadcast(&lead, &other))
        return err_new(ERR_INVALID, "it cannot multiply %s by %s", term_text(to, &in[0]), term_text(to, &in[1]));
    lead.rank += 2;
    for (int i = 0; i < 2; i++) {
        lead.sizes[lead.rank - 2] = size_back(&in[i], 2);
        lead.sizes[lead.rank - 1] = size_back(&in[i], 1);
        TRY(term_broadcast(to, &in[i], lead));
    }
    lead.sizes[lead.rank - 2] = size_back(&in[0], 2);
    *dims = lead;
    return term_check_dims(to, dims);
}

static struct err *check_factors(const struct lowering *to, const struct term *in)
{
    if (term_rank(&in[0]) >= 2 && term_rank(&in[1]) >= 2 && size_back(&in[0], 1) == size_back(&in[1], 2))
        return NULL;
    return err_new(ERR_INVALID, "it cannot multiply %s by %s", term_text(to, &in[0]), term_text(to, &in[1]));
}

static struct err *multiply_matrices(struct lowering *to, struct term *in, struct term *out)
{
    TRY(check_factors(to, in));
    if (is_attention(to, &in[0], &in[1]))
        return attend(to, &in[0], in[1], out);
    TRY(scores_settle(to, &in[0]));
    TRY(scores_settle(to, &in[1]));
    if (!in[1].batched && term_rank(&in[1]) == 2)
        return dense(to, in[0], in[1], setting_take_row(to, "Add", size_back(&in[1], 1), term_rank(&in[0])), out);
    struct dims dims = { 0 };
    TRY(pair_up(to, in, &dims));
    if (!in[0].batched || !in[1].batched)
        return multiply_pairs(to, in[0], in[1], out);
    *out = (struct term){ TERM_SCORES, view_plain(dims), in[0].scale * in[1].scale, .batched = true };
    in[0].scale = in[1].scale = 1;
    out->factors = (const struct term *)arena_copy(to->scratch, in, 2 * sizeof *in);
    return NULL;
}

struct err *lower_matmul(struct lowering *to, struct term *in, struct term *out)
{
    if (term_rank(&in[1]) != 1 || in[1].batched || term_rank(&in[0]) < 2 || size_back(&in[0], 1) != term_count(&in[1]))
        return multiply_matrices(to, in, out);
    struct dims dims = term_dims(&in[0]);
    dims.rank--;
    TRY(scores_settle(to, &in[0]));
    TRY(term_reshape(to, &in[1], DIMS(term_count(&in[1]), 1)));
    return dense(to, in[0], in[1], (struct term){ .kind = TERM_ABSENT }, out) ?: term_reshape(to, out, dims);
}

struct err *lower_gemm(struct lowering *to, struct term *in, struct term *out)
{
    const Onnx__NodeProto *node = to->step->node;
    if (term_rank(&in[0]) != 2 || term_rank(&in[1]) != 2)
        return err_new(ERR_INVALID, "it needs two matrices, but has %s and %s", term_text(to, &in[0]),
                       term_text(to, &in[1]));
    TRY(proto_int(node, "transA", 0) ? term_turn(to, &in[0]) : NULL);
    TRY(proto_int(node, "transB", 0) ? term_turn(to, &in[1]) : NULL);
    TRY(check_factors(to, in));
    float alpha = proto_float(node, "alpha", 1), beta = proto_float(node, "beta", 1);
    struct term absent = { .kind = TERM_ABSENT }, *bias = in[2].kind == TERM_ABSENT ? NULL : &in[2];
    TRY(alpha != 1 ? term_scale(to, &in[0], alpha) : NULL);
    TRY(bias && beta != 1 ? term_scale(to, bias, beta) : NULL);
    int64_t units = size_back(&in[1], 1);
    if (bias && !bias->batched && !in[1].batched && term_rank(bias) > 0 && term_count(bias) == units &&
        size_back(bias, 1) == units)
        return dense(to, in[0], in[1], *bias, out);
    TRY(term_check_dims(to, &DIMS(size_back(&in[0], 2), units)));
    TRY(in[1].batched ? multiply_pairs(to, in[0], in[1], out) : dense(to, in[0], in[1], absent, out));
    return bias ? term_add(to, out, *bias) : NULL;
}
