/* Operators that take pieces of a tensor, or put pieces together. */
#include <inttypes.h>
#include <stdlib.h>

#include "import/rules.h"
#include "ops/concatenate.h"
#include "ops/embedding.h"

static int64_t place_within(int64_t written, int64_t size, int64_t least, int64_t most)
{
    return MAX(least, MIN(written < 0 ? written + size : written, most));
}

struct err *lower_slice(struct lowering *to, struct term *in, struct term *out)
{
    struct dims starts, ends, axes, steps;
    TRY(setting_list(to, &in[1], "starts", &starts));
    TRY(setting_list(to, &in[2], "ends", &ends));
    TRY(setting_list(to, &in[3], "axes", &axes));
    TRY(setting_list(to, &in[4], NULL, &steps));
    *out = in[0];
    for (int i = 0, axis; i < starts.rank; i++) {
        TRY(setting_axis(i < axes.rank ? axes.sizes[i] : i, term_rank(out), &axis));
        int64_t size = out->view.dims.sizes[axis], step = i < steps.rank ? steps.sizes[i] : 1;
        if (step == 0 || i >= ends.rank)
            return err_new(ERR_INVALID, "it has a step of 0, or too few ends");
        int64_t first = place_within(starts.sizes[i], size, 0, step > 0 ? size : size - 1);
        int64_t end = place_within(ends.sizes[i], size, step > 0 ? 0 : -1, size);
        int64_t count = size == 0 ? 0 : divide_up(MAX(step > 0 ? end - first : first - end, 0), llabs(step));
        TRY(term_slice(to, out, axis, first, count, step));
    }
    return NULL;
}

/* Piece `number`, of sizes that are listed or else all `each`, but for the last. */
static struct err *take_piece(struct lowering *to, struct term *term, int axis, const struct dims *sizes, int64_t each,
                              int64_t number)
{
    int64_t size = term->view.dims.sizes[axis], first = 0, count = 0;
    for (int64_t i = 0; i <= number && i < sizes->rank && count >= 0 && count <= size; i++) {
        first += count;
        count = i == number || i + 1 < sizes->rank ? sizes->sizes[i] : -1;
    }
    if (sizes->rank == 0 && each > 0 && number >= 0 && number < divide_up(size, each)) {
        first = number * each;
        count = MIN(each, size - first);
    }
    if (number < 0 || count <= 0 || count > size - first)
        return err_new(ERR_INVALID, "an axis of %" PRId64 " has no piece %" PRId64 " of such sizes", size, number);
    return term_slice(to, term, axis, first, count, 1);
}

struct err *lower_split(struct lowering *to, struct term *in, struct term *out)
{
    struct dims sizes;
    int axis;
    int64_t pieces = (int64_t)to->step->node->n_output;
    TRY(setting_axis(proto_int(to->step->node, "axis", 0), term_rank(&in[0]), &axis));
    TRY(setting_list(to, &in[1], "split", &sizes));
    for (int64_t i = 0; i < pieces; i++) {
        out[i] = in[0];
        TRY(take_piece(to, &out[i], axis, &sizes, divide_up(in[0].view.dims.sizes[axis], pieces), i));
    }
    return NULL;
}

/* Puts `list` in the place of an axis. */
static struct err *replace_axis(struct lowering *to, struct dims *dims, int axis, const struct dims *list)
{
    struct dims result = { 0 };
    for (int i = 0; i < dims->rank; i++)
        for (int j = 0; j < (i == axis ? list->rank : 1); j++)
            result.sizes[result.rank++] = i == axis ? list->sizes[j] : dims->sizes[i];
    *dims = result;
    return term_check_dims(to, dims);
}

/* The only sequences are those of SplitToSequence, which passes its tensor on whole. */
struct err *lower_sequence_at(struct lowering *to, struct term *in, struct term *out)
{
    const struct step *split = edge_maker(to->step->in[0], "SplitToSequence");
    double number = 0, each = 1;
    if (!split || !term_is_scalar(&in[1], &number))
        return err_new(ERR_INVALID, "it must take one piece of what SplitToSequence gives");
    const struct term *given = step_input(split, 1) ? &to->terms[split->in[1]->index] : NULL;
    struct dims sizes = { 0 }, dims = term_dims(&in[0]);
    int axis;
    TRY(setting_axis(proto_int(split->node, "axis", 0), dims.rank, &axis));
    if (given && (term_rank(given) > 0 || !term_is_scalar(given, &each)))
        TRY(setting_list(to, given, NULL, &sizes));
    int64_t pieces = sizes.rank ?: divide_up(dims.sizes[axis], MAX(setting_whole(each), 1));
    *out = in[0];
    TRY(take_piece(to, out, axis, &sizes, setting_whole(each), setting_whole(number) + (number < 0 ? pieces : 0)));
    if (given || proto_int(split->node, "keepdims", 1))
        return NULL;
    return replace_axis(to, &dims, axis, &(struct dims){ 0 }) ?: term_reshape(to, out, dims);
}

static struct err *index_at(const struct term *indices, int64_t element, int64_t size, int64_t *index)
{
    int64_t written = setting_whole(term_number(indices, element));
    *index = written < 0 ? written + size : written;
    if (*index < 0 || *index >= size)
        return err_new(ERR_INVALID, "it takes element %" PRId64 " of an axis that has %" PRId64, written, size);
    return NULL;
}

static struct err *gather_fixed(struct lowering *to, const struct term *in, int axis, struct dims dims,
                                struct term *out)
{
    const struct dims *from = &in[0].view.dims;
    int64_t inner = dims_between(from, axis + 1, from->rank), picks = term_count(&in[1]), index;
    double *numbers;
    TRY(term_new_fixed(to, dims, type_is_real(in[0].fixed.type), out, &numbers));
    for (int64_t i = 0, count = dims_count(&dims); i < count; i++) {
        TRY(index_at(&in[1], i / inner % picks, from->sizes[axis], &index));
        numbers[i] = term_number(&in[0], (i / inner / picks * from->sizes[axis] + index) * inner + i % inner);
    }
    return NULL;
}

/* Indices that rise evenly along their last axis, and are the same along the others, are a slice. */
static struct err *gather_evenly(struct lowering *to, const struct term *in, int axis, struct dims dims,
                                 struct term *out)
{
    struct dims row = term_dims(&in[1]), sliced = term_dims(&in[0]);
    int64_t size = sliced.sizes[axis], length = row.rank > 0 ? row.sizes[row.rank - 1] : 1, first, second, index;
    TRY(term_spend(to, term_count(&in[1])));
    TRY(index_at(&in[1], 0, size, &first));
    TRY(index_at(&in[1], length > 1, size, &second));
    for (int64_t i = 0; i < term_count(&in[1]); i++) {
        TRY(index_at(&in[1], i, size, &index));
        if (index != first + i % length * (second - first))
            return err_new(ERR_INVALID, "its constant indices are not evenly spaced; use slices and torch.cat");
    }
    for (int i = 0; i < row.rank; i++)
        row.sizes[i] = i + 1 < row.rank || second == first ? 1 : length;
    *out = in[0];
    TRY(term_slice(to, out, axis, first, dims_count(&row), second - first));
    TRY(replace_axis(to, &sliced, axis, &row));
    TRY(term_reshape(to, out, sliced));
    return term_broadcast(to, out, dims);
}

/* Looks up all the ids of the input, and views the vectors as the ids were viewed. */
static struct err *look_up(struct lowering *to, struct term *in, int axis, struct dims dims, struct term *out)
{
    struct value *ids = in[1].kind == TERM_VALUE ? in[1].value : NULL, *table;
    if (!ids || ids->tensor.type != DTYPE_I32 || axis != 0 || term_rank(&in[0]) != 2)
        return err_new(ERR_INVALID, "its indices must be constants, or an input of ids that it looks up in a table");
    int64_t rows = in[0].view.dims.sizes[0], width = in[0].view.dims.sizes[1];
    if (ids->ids > rows)
        return err_new(ERR_INVALID,
                       "its table has %" PRId64 " rows, but the data has %" PRId64 " different ids; export "
                       "it with as many",
                       rows, ids->ids);
    if (ids->tensor.shape.rank == SHAPE_RANK_MAX || in[1].view.n_runs == VIEW_RUNS_MAX)
        return err_new(ERR_INVALID, "its ids have too many axes");
    for (size_t i = 0; i < to->batch->n_inputs; i++)
        if (to->batch->inputs[i].value == ids)
            to->ids_allowed[i] = MIN(to->ids_allowed[i] ?: rows, rows);
    TRY(term_check_dims(to, &DIMS(tensor_count(&ids->tensor) / to->samples, width)));
    TRY(term_place_weights(to, in[0], SHAPE(rows, width), START_SMALL, &table));

    struct view view = in[1].view;
    view.dims = dims;
    view.first *= width;
    for (int i = 0; i < view.n_runs; i++)
        view.runs[i].step *= width;
    if (width > 1)
        view.runs[view.n_runs++] = (struct run){ width, .step = 1 };
    *out = term_of_value(embedding_apply(to->graph, to->step->name, ids, table), view, true);
    return NULL;
}

struct err *lower_gather(struct lowering *to, struct term *in, struct term *out)
{
    struct dims dims = term_dims(&in[0]);
    int axis;
    TRY(setting_axis(proto_int(to->step->node, "axis", 0), dims.rank, &axis));
    TRY(replace_axis(to, &dims, axis, &in[1].view.dims));
    if (in[1].kind != TERM_FIXED)
        return look_up(to, in, axis, dims, out);
    return in[0].kind == TERM_FIXED ? gather_fixed(to, in, axis, dims, out) : gather_evenly(to, in, axis, dims, out);
}

static struct err *join_fixed(struct lowering *to, const struct term *in, int axis, struct dims dims, struct term *out)
{
    double *numbers;
    TRY(term_new_fixed(to, dims, type_is_real(in[0].fixed.type), out, &numbers));
    int64_t row_length = dims_between(&dims, axis, dims.rank), column = 0;
    for (const struct term *part = in; part < in + to->step->node->n_input; part++) {
        int64_t length = dims_between(&part->view.dims, axis, dims.rank);
        for (int64_t i = 0, count = term_count(part); i < count; i++)
            numbers[i / length * row_length + column + i % length] = term_number(part, i);
        column += length;
    }
    return NULL;
}

/* Of a part with `size` along the axis: the layout of `like`, and rows that each hold one stretch of that axis. */
static struct placing placing_of_part(const struct term *like, int axis, int64_t size)
{
    const struct run *run;
    struct view layout = view_packed(like->view), probe = layout;
    int64_t step = view_runs_of(&layout, axis, &run) > 0 ? run->step : 0;
    view_set_axis(&probe, axis, 2, step);
    probe = view_packed(probe);
    view_runs_of(&probe, axis, &run);
    view_set_axis(&layout, axis, size, step);
    return (struct placing){ view_packed(layout), like->batched, .width = size * (run ? run->step : 1) };
}

static struct err *join_values(struct lowering *to, struct term *in, int axis, struct dims dims, struct term *out)
{
    struct term *like = in, *end = in + to->step->node->n_input;
    for (struct term *part = in; part < end; part++)
        if (part->batched != like->batched ? part->batched : term_count(part) > term_count(like))
            like = part;
    TRY(term_layout_along(to, like, axis, 1, &(struct view){ 0 })); /* which aligns it, unless this joins samples */
    struct value *joined = NULL, *next;
    for (const struct term *part = in; part < end; part++) {
        if (term_count(part) == 0)
            continue;
        TRY(term_place(to, *part, placing_of_part(like, axis, part->view.dims.sizes[axis]), &next));
        joined = joined ? concatenate_apply(to->graph, to->step->name, joined, next) : next;
    }
    *out = term_of_value(joined, placing_of_part(like, axis, dims.sizes[axis]).layout, like->batched);
    return NULL;
}

struct err *lower_concat(struct lowering *to, struct term *in, struct term *out)
{
    struct dims dims = term_dims(&in[0]);
    int axis;
    bool fixed = true;
    TRY(setting_axis(proto_int(to->step->node, "axis", 0), dims.rank, &axis));
    dims.sizes[axis] = 0;
    for (const struct term *part = in; part < in + to->step->node->n_input; part++) {
        struct dims own = term_dims(part);
        own.sizes[axis] = dims.sizes[axis];
        if (!dims_equal(&own, &dims))
            return err_new(ERR_INVALID, "it cannot join %s to %s", term_text(to, part), term_text(to, &in[0]));
        dims.sizes[axis] += part->view.dims.sizes[axis];
        fixed &= part->kind == TERM_FIXED;
    }
    TRY(term_check_dims(to, &dims));
    return fixed ? join_fixed(to, in, axis, dims, out) : join_values(to, in, axis, dims, out);
}

struct err *term_pad(struct lowering *to, struct term *term, const int64_t *pads)
{
    for (int axis = 0, rank = term_rank(term); axis < rank; axis++) {
        int64_t size = term->view.dims.sizes[axis], padded = size + pads[axis] + pads[rank + axis];
        if (padded == size)
            continue;
        struct view layout;
        const struct run *run;
        TRY(term_layout_along(to, term, axis, padded, &layout)); /* for its checks */
        layout = placing_of_part(term, axis, padded).layout;
        int64_t step = view_runs_of(&layout, axis, &run) > 0 ? run->step : 0;
        struct view places = layout;
        places.first = pads[axis] * step;
        view_set_axis(&places, axis, size, step);
        TRY(term_collect(to, term, places, layout));
    }
    return NULL;
}

const char *pad_lacks(const Onnx__NodeProto *node)
{
    return proto_attribute(node, "mode") && !proto_says(node, "mode", "constant") ? "with other than zeros" : NULL;
}

struct err *lower_pad(struct lowering *to, struct term *in, struct term *out)
{
    struct dims pads;
    double filler = 0;
    TRY(setting_list(to, &in[1], "pads", &pads));
    TRY(setting_number(to, &in[2], "value", &filler));
    if (filler != 0 || in[3].kind != TERM_ABSENT || pads.rank != 2 * term_rank(&in[0]))
        return err_new(ERR_INVALID, "it must pad with zeros, and say how many at both ends of every axis");
    for (int i = 0; i < pads.rank; i++)
        if (pads.sizes[i] < 0 || pads.sizes[i] > DIMS_COUNT_MAX)
            return err_new(ERR_INVALID, "it pads by %" PRId64 "; to crop, use a slice", pads.sizes[i]);
    *out = in[0];
    return term_pad(to, out, pads.sizes);
}
