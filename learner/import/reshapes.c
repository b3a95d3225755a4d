/* Operators that only see all of a tensor in another way. */
#include "import/rules.h"

struct err *lower_identity(struct lowering *to, struct term *in, struct term *out)
{
    (void)to;
    *out = in[0];
    return NULL;
}

struct err *lower_reshape(struct lowering *to, struct term *in, struct term *out)
{
    struct dims dims;
    int open = -1;
    TRY(setting_list(to, &in[1], NULL, &dims));
    for (int axis = 0; axis < dims.rank; axis++)
        if (dims.sizes[axis] == -1 && open < 0) {
            dims.sizes[open = axis] = 1;
        } else if (dims.sizes[axis] == 0 && axis < term_rank(&in[0]) && !proto_int(to->step->node, "allowzero", 0)) {
            dims.sizes[axis] = in[0].view.dims.sizes[axis];
        }
    TRY(term_check_dims(to, &dims));
    if (open >= 0)
        dims.sizes[open] = term_count(&in[0]) / MAX(dims_count(&dims), 1);
    *out = in[0];
    return term_reshape(to, out, dims);
}

struct err *lower_flatten(struct lowering *to, struct term *in, struct term *out)
{
    const struct dims dims = term_dims(&in[0]);
    int64_t written = proto_int(to->step->node, "axis", 1);
    int axis = dims.rank;
    TRY(written == dims.rank ? NULL : setting_axis(written, dims.rank, &axis));
    *out = in[0];
    return term_reshape(to, out, DIMS(dims_between(&dims, 0, axis), dims_between(&dims, axis, dims.rank)));
}

struct err *lower_squeeze(struct lowering *to, struct term *in, struct term *out)
{
    struct dims list, dims = { 0 }, before = term_dims(&in[0]);
    unsigned axes;
    TRY(setting_list(to, &in[1], "axes", &list));
    TRY(setting_axes(&list, before.rank, &axes));
    for (int axis = 0; axis < before.rank; axis++)
        if (list.rank > 0 ? !(axes >> axis & 1) : before.sizes[axis] != 1)
            dims.sizes[dims.rank++] = before.sizes[axis];
    *out = in[0];
    return term_reshape(to, out, dims);
}

struct err *lower_unsqueeze(struct lowering *to, struct term *in, struct term *out)
{
    struct dims list;
    unsigned axes;
    TRY(setting_list(to, &in[1], "axes", &list));
    struct dims dims = { .rank = term_rank(&in[0]) + list.rank };
    TRY(term_check_dims(to, &dims));
    TRY(setting_axes(&list, dims.rank, &axes));
    for (int axis = 0, own = 0; axis < dims.rank; axis++)
        dims.sizes[axis] = axes >> axis & 1 ? 1 : in[0].view.dims.sizes[own++];
    *out = in[0];
    return term_reshape(to, out, dims);
}

struct err *lower_transpose(struct lowering *to, struct term *in, struct term *out)
{
    struct dims list;
    int order[DIMS_RANK_MAX], rank = term_rank(&in[0]);
    TRY(setting_list(to, NULL, "perm", &list));
    TRY(setting_axes(&list, rank, &(unsigned){ 0 }));
    if (list.rank > 0 && list.rank != rank)
        return err_new(ERR_INVALID, "it orders %d axes of a tensor that has %d", list.rank, rank);
    for (int axis = 0; axis < rank; axis++)
        TRY(setting_axis(list.rank > 0 ? list.sizes[axis] : rank - 1 - axis, rank, &order[axis]));
    *out = in[0];
    return term_transpose(to, out, order);
}

struct err *lower_expand(struct lowering *to, struct term *in, struct term *out)
{
    struct dims dims;
    TRY(setting_list(to, &in[1], NULL, &dims));
    TRY(term_check_dims(to, &dims));
    (void)!dims_broadcast(&dims, &in[0].view.dims); /* the last line says so if they do not */
    *out = in[0];
    return term_broadcast(to, out, dims);
}

/* An axis at a time, as a broadcast along a new one before it. */
struct err *lower_tile(struct lowering *to, struct term *in, struct term *out)
{
    struct dims repeats, dims = term_dims(&in[0]);
    TRY(setting_list(to, &in[1], NULL, &repeats));
    if (repeats.rank != dims.rank)
        return err_new(ERR_INVALID, "it repeats %d axes of a tensor that has %d", repeats.rank, dims.rank);
    *out = in[0];
    for (int axis = 0; axis < dims.rank; axis++) {
        int64_t outer = dims_between(&dims, 0, axis), inner = dims_between(&dims, axis, dims.rank);
        TRY(term_reshape(to, out, DIMS(outer, 1, inner)));
        TRY(term_broadcast(to, out, DIMS(outer, repeats.sizes[axis], inner)));
        dims.sizes[axis] *= repeats.sizes[axis];
    }
    return term_reshape(to, out, dims);
}
