/* Operators whose results are known when the graph is built: shapes, masks and the like. */
#include "base/text.h"
#include "import/rules.h"

struct err *fold_terms(struct lowering *to, struct term a, struct term b, double (*fold)(double a, double b), bool real,
                       struct term *out)
{
    struct dims dims = term_dims(&a);
    (void)!dims_broadcast(&dims, &b.view.dims); /* the next lines say so if they do not */
    TRY(term_broadcast(to, &a, dims));
    TRY(term_broadcast(to, &b, dims));
    double *numbers;
    TRY(term_new_fixed(to, dims, real, out, &numbers));
    for (int64_t i = 0, count = dims_count(&dims); i < count; i++) {
        double number = fold(term_number(&a, i), term_number(&b, i));
        numbers[i] = real ? number : trunc(number);
    }
    return NULL;
}

struct err *lower_fold(struct lowering *to, struct term *in, struct term *out)
{
    const struct rule *rule = to->step->rule;
    bool signed_as_dividend = proto_int(to->step->node, "fmod", 0);
    return fold_terms(to, in[0], in[rule->required - 1], signed_as_dividend ? fmod : rule->fold,
                      type_is_real(in[0].fixed.type), out);
}

static double first_of(double a, double b)
{
    (void)b;
    return a;
}

static double truth_of(double a, double b)
{
    (void)b;
    return a != 0;
}

static bool holds_reals(const struct term *term)
{
    if (term->kind == TERM_FIXED)
        return type_is_real(term->fixed.type);
    return term->kind != TERM_VALUE || term->value->tensor.type == DTYPE_F32;
}

struct err *lower_cast(struct lowering *to, struct term *in, struct term *out)
{
    int like = in[1].kind != TERM_ABSENT && holds_reals(&in[1]) ? TYPE(FLOAT) : TYPE(INT64);
    int64_t type = proto_int(to->step->node, "to", like);
    bool real = type == TYPE(FLOAT) || type == TYPE(DOUBLE), whole = type == TYPE(INT64) || type == TYPE(INT32);
    *out = in[0];
    if (holds_reals(&in[0]) ? real : whole)
        return NULL;
    if (in[0].kind == TERM_FIXED && (real || whole || type == TYPE(BOOL)))
        return fold_terms(to, in[0], in[0], type == TYPE(BOOL) ? truth_of : first_of, real, out);
    return err_new(ERR_INVALID, "it turns %s into the type %s, and only constants can change their type",
                   holds_reals(&in[0]) ? "floats" : "ids", type_name((int)type));
}

struct err *lower_constant(struct lowering *to, struct term *in, struct term *out)
{
    (void)in;
    static const Onnx__AttributeProto none;
    const Onnx__AttributeProto *given = to->step->node->n_attribute == 1 ? to->step->node->attribute[0] : &none;
    const char *name = given->name;
    if (text_equal(name, "value") && given->t)
        *out = term_of_literal(literal_of(given->t));
    else if (text_equal(name, "value_float"))
        *out = term_of_literal((struct literal){ TYPE(FLOAT), .data = &given->f });
    else if (text_equal(name, "value_int"))
        *out = term_of_literal((struct literal){ TYPE(INT64), .data = &given->i });
    else if (text_equal(name, "value_floats"))
        *out = term_of_literal((struct literal){ TYPE(FLOAT), DIMS((int64_t)given->n_floats), given->floats });
    else if (text_equal(name, "value_ints"))
        *out = term_of_literal((struct literal){ TYPE(INT64), DIMS((int64_t)given->n_ints), given->ints });
    else
        return err_new(ERR_INVALID, "it holds no numbers");
    return NULL;
}

struct err *lower_constant_of_shape(struct lowering *to, struct term *in, struct term *out)
{
    const Onnx__AttributeProto *given = proto_attribute(to->step->node, "value");
    struct dims dims;
    TRY(setting_list(to, &in[0], NULL, &dims));
    *out = given && given->t ? term_of_literal(literal_of(given->t)) : term_scalar(to, 0);
    TRY(term_reshape(to, out, (struct dims){ 0 }));
    return term_broadcast(to, out, dims);
}

/* PyTorch asks this only to clear the rows of attention that a mask hides entirely. A NaN ends a run anyway. */
struct err *lower_is_nan(struct lowering *to, struct term *in, struct term *out)
{
    *out = term_scalar(to, 0);
    out->fixed.type = LITERAL_WHOLE;
    return term_broadcast(to, out, term_dims(&in[0]));
}

struct err *lower_range(struct lowering *to, struct term *in, struct term *out)
{
    double first, end, step, *numbers;
    if (!term_is_scalar(&in[0], &first) || !term_is_scalar(&in[1], &end) || !term_is_scalar(&in[2], &step))
        return err_new(ERR_INVALID, "its start, limit and delta must each be one number");
    int64_t count = MAX(setting_whole(ceil((end - first) / step)), 0);
    TRY(term_new_fixed(to, DIMS(count), type_is_real(in[0].fixed.type), out, &numbers));
    for (int64_t i = 0; i < count; i++)
        numbers[i] = first + (double)i * step;
    return NULL;
}

static int64_t axis_within(int64_t written, int rank)
{
    return MAX(0, MIN(written < 0 ? written + rank : written, rank));
}

struct err *lower_shape(struct lowering *to, struct term *in, struct term *out)
{
    int64_t first = axis_within(proto_int(to->step->node, "start", 0), term_rank(&in[0]));
    int64_t end = axis_within(proto_int(to->step->node, "end", DIMS_RANK_MAX), term_rank(&in[0]));
    double *numbers;
    TRY(term_new_fixed(to, DIMS(MAX(end - first, 0)), false, out, &numbers));
    for (int64_t axis = first; axis < end; axis++)
        *numbers++ = (double)in[0].view.dims.sizes[axis];
    return NULL;
}

struct err *lower_size(struct lowering *to, struct term *in, struct term *out)
{
    *out = term_scalar(to, (double)term_count(&in[0]));
    out->fixed.type = LITERAL_WHOLE;
    return NULL;
}

struct err *lower_trilu(struct lowering *to, struct term *in, struct term *out)
{
    const struct dims dims = term_dims(&in[0]);
    double diagonal = 0, *numbers;
    if (dims.rank < 2)
        return err_new(ERR_INVALID, "it needs a matrix, but has %s", term_text(to, &in[0]));
    TRY(setting_number(to, &in[1], "k", &diagonal));
    TRY(term_new_fixed(to, dims, type_is_real(in[0].fixed.type), out, &numbers));
    int64_t rows = dims.sizes[dims.rank - 2], columns = dims.sizes[dims.rank - 1];
    bool upper = proto_int(to->step->node, "upper", 1);
    for (int64_t i = 0, count = dims_count(&dims); i < count; i++) {
        int64_t above = i % columns - i / columns % rows;
        numbers[i] = (upper ? (double)above >= diagonal : (double)above <= diagonal) ? term_number(&in[0], i) : 0;
    }
    return NULL;
}
