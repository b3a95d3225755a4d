/* Batch, layer and instance norm. */
#include "import/rules.h"
#include "ops/batch_norm.h"
#include "ops/layer_norm.h"

static struct err *check_epsilon(double epsilon)
{
    return epsilon >= 0 && epsilon <= 1 ? NULL : err_new(ERR_INVALID, "its epsilon, %g, is not from 0 to 1", epsilon);
}

static bool is_kept_up(const struct lowering *to, const struct term *statistic)
{
    return statistic->kind == TERM_WEIGHT && !to->held[statistic->weight->index].frozen;
}

/* It trains whichever mode it was exported in, unless all of it is frozen. */
struct err *lower_batch_norm(struct lowering *to, struct term *in, struct term *out)
{
    const Onnx__NodeProto *node = to->step->node;
    struct batch_norm_attributes norm = { 1 - proto_float(node, "momentum", 0.9f),
                                          proto_float(node, "epsilon", 1e-5f) };
    if (term_rank(&in[0]) < 2 || !in[0].batched)
        return err_new(ERR_INVALID, "it needs a batch with channels, but its input is %s", term_text(to, &in[0]));
    TRY(check_epsilon(norm.epsilon));
    struct placing rows = { .batched = true, .width = in[0].view.dims.sizes[1] };
    struct value *x;
    struct batch_norm_vectors own;
    TRY(term_layout_along(to, &in[0], 1, rows.width, &rows.layout));
    TRY(term_place(to, in[0], rows, &x));
    TRY(term_place_weights(to, in[1], SHAPE(rows.width), START_ONE, &own.weight));
    TRY(term_place_weights(to, in[2], SHAPE(rows.width), START_ZERO, &own.bias));
    TRY(term_place_weights(to, in[3], SHAPE(rows.width), START_ZERO, &own.mean));
    TRY(term_place_weights(to, in[4], SHAPE(rows.width), START_ONE, &own.variance));

    bool trains = to->batch->step && (own.weight->learns || own.bias->learns || is_kept_up(to, &in[3]));
    if (trains && !(is_kept_up(to, &in[3]) && is_kept_up(to, &in[4]) && own.mean->role == VALUE_STATE &&
                    own.variance->role == VALUE_STATE && own.mean != own.variance))
        return err_new(ERR_INVALID, "it has no running statistics of its own to keep up; freeze all of it or none, and "
                                    "export it with track_running_stats");
    x = batch_norm_apply(to->graph, to->step->name, x, own, norm, trains ? to->batch->samples : NULL);
    *out = term_of_value(x, rows.layout, true);
    return NULL;
}

static struct err *place_row(struct lowering *to, struct term row, int64_t width, struct start start,
                             struct value **value)
{
    if (row.kind == TERM_ABSENT) {
        row = term_scalar(to, start.mean);
        TRY(term_broadcast(to, &row, DIMS(width)));
    }
    return term_place_weights(to, row, SHAPE(width), start, value);
}

/* Over the axes from `axis` on. `in` are x, the weight and the bias, of which the last two may be absent. */
static struct err *normalise(struct lowering *to, struct term *in, int axis, double epsilon, struct term *out)
{
    struct dims dims = term_dims(&in[0]), joined = dims;
    struct placing rows = { .batched = in[0].batched, .width = dims_between(&dims, axis, dims.rank) };
    struct value *x, *weight, *bias;
    joined.rank = axis + 1;
    joined.sizes[axis] = rows.width;
    TRY(check_epsilon(epsilon));
    TRY(term_reshape(to, &in[0], joined));
    TRY(term_layout_along(to, &in[0], axis, rows.width, &rows.layout));
    TRY(term_place(to, in[0], rows, &x));
    TRY(place_row(to, in[1], rows.width, START_ONE, &weight));
    TRY(place_row(to, in[2], rows.width, START_ZERO, &bias));
    x = layer_norm_apply(to->graph, to->step->name, x, weight, bias, (float)epsilon);
    *out = term_of_value(x, rows.layout, rows.batched);
    return term_reshape(to, out, dims);
}

struct err *lower_layer_norm(struct lowering *to, struct term *in, struct term *out)
{
    int axis;
    TRY(setting_axis(proto_int(to->step->node, "axis", -1), term_rank(&in[0]), &axis));
    return normalise(to, in, axis, proto_float(to->step->node, "epsilon", 1e-5f), out);
}

/* PyTorch's group norm comes as this too. */
struct err *lower_instance_norm(struct lowering *to, struct term *in, struct term *out)
{
    struct dims channels = term_dims(&in[0]);
    if (channels.rank < 3)
        return err_new(ERR_INVALID, "it needs channels of several elements, but its input is %s",
                       term_text(to, &in[0]));
    for (int axis = 0; axis < channels.rank; axis++)
        channels.sizes[axis] = axis == 1 ? channels.sizes[axis] : 1;
    TRY(normalise(to, (struct term[3]){ in[0] }, 2, proto_float(to->step->node, "epsilon", 1e-5f), out));
    TRY(term_reshape(to, &in[1], channels));
    TRY(term_reshape(to, &in[2], channels));
    return term_multiply(to, out, in[1]) ?: term_add(to, out, in[2]);
}

static const struct term *term_at(const struct lowering *to, const struct step *step, size_t place)
{
    return &to->terms[step->in[place]->index];
}

/* The step that makes `edge` as the mean of each row; else NULL. */
static const struct step *row_mean(const struct lowering *to, const struct edge *edge)
{
    const struct step *mean = edge_maker(edge, "ReduceMean");
    struct dims rows = mean ? term_dims(term_at(to, mean, 0)) : (struct dims){ 0 };
    if (rows.rank == 0)
        return NULL;
    rows.sizes[rows.rank - 1] = 1;
    return dims_equal(&rows, &to->terms[edge->index].view.dims) ? mean : NULL;
}

/* What `edge` is the deviations of from their row's mean; else NULL. */
static const struct edge *centred_from(const struct lowering *to, const struct edge *edge)
{
    const struct step *difference = edge_maker(edge, "Sub");
    const struct step *mean = difference ? row_mean(to, difference->in[1]) : NULL;
    return mean && mean->in[0] == difference->in[0] ? mean->in[0] : NULL;
}

/* (x - mean(x)) / sqrt(mean((x - mean(x))^2) + epsilon), and then perhaps times a weight and plus a bias. */
struct err *match_layer_norm(struct lowering *to, struct term *out, bool *matched)
{
    const struct edge *x = centred_from(to, to->step->in[0]);
    const struct step *root = edge_maker(to->step->in[1], "Sqrt");
    const struct step *sum = root ? edge_maker(root->in[0], "Add") : NULL;
    const struct step *variance = sum ? row_mean(to, sum->in[0]) : NULL;
    const struct step *square = variance ? edge_maker(variance->in[0], "Pow") : NULL;
    double power, epsilon;
    *matched = x && square && centred_from(to, square->in[0]) == x && term_is_scalar(term_at(to, square, 1), &power) &&
               power == 2 && term_is_scalar(term_at(to, sum, 1), &epsilon) && epsilon >= 0 && epsilon <= 1 &&
               term_rank(&to->terms[to->step->in[1]->index]) == term_rank(&to->terms[x->index]);
    if (!*matched)
        return NULL;
    struct term in[3] = { to->terms[x->index] };
    int rank = term_rank(&in[0]);
    in[1] = setting_take_row(to, "Mul", in[0].view.dims.sizes[rank - 1], rank);
    in[2] = setting_take_row(to, "Add", in[0].view.dims.sizes[rank - 1], rank);
    return normalise(to, in, rank - 1, epsilon, out);
}
