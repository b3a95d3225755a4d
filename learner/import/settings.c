/* What a step is told, by its attributes and by its fixed inputs. */
#include <inttypes.h>

#include "import/rules.h"

int64_t setting_whole(double number)
{
    return isnan(number) ? 0 : (int64_t)fmax(-0x1p62, fmin(number, 0x1p62));
}

struct err *setting_list(const struct lowering *to, const struct term *input, const char *name, struct dims *list)
{
    const Onnx__AttributeProto *attribute = name ? proto_attribute(to->step->node, name) : NULL;
    bool given = input && input->kind == TERM_FIXED;
    *list = (struct dims){ 0 };
    if (!given && !attribute)
        return NULL;
    int64_t count = given ? term_count(input) : (int64_t)attribute->n_ints;
    if (count > (int64_t)COUNT(list->sizes))
        return err_new(ERR_INVALID, "it has a list of %" PRId64 " numbers, too many for %d axes", count, DIMS_RANK_MAX);
    for (; list->rank < count; list->rank++)
        list->sizes[list->rank] =
            setting_whole(given ? term_number(input, list->rank) : (double)attribute->ints[list->rank]);
    return NULL;
}

struct err *setting_number(const struct lowering *to, const struct term *input, const char *name, double *number)
{
    if (input->kind != TERM_ABSENT)
        return term_is_scalar(input, number) ? NULL : err_new(ERR_INVALID, "its %s is not a single constant", name);
    *number = proto_attribute(to->step->node, name) ? proto_float(to->step->node, name, 0) : *number;
    return NULL;
}

struct err *setting_axis(int64_t written, int rank, int *axis)
{
    *axis = 0;
    if (written < -rank || written >= rank)
        return err_new(ERR_INVALID, "it names the axis %" PRId64 " of a tensor that has %d", written, rank);
    *axis = (int)(written < 0 ? written + rank : written);
    return NULL;
}

struct err *setting_axes(const struct dims *list, int rank, unsigned *axes)
{
    *axes = 0;
    for (int i = 0, axis; i < list->rank; i++) {
        TRY(setting_axis(list->sizes[i], rank, &axis));
        if (*axes >> axis & 1)
            return err_new(ERR_INVALID, "it names the axis %d twice", axis);
        *axes |= 1u << axis;
    }
    return NULL;
}

struct term setting_take_row(struct lowering *to, const char *type, int64_t width, int rank)
{
    const struct step *reader = edge_sole_reader(to->last->out[0], type);
    const struct edge *other = reader ? step_other(reader, to->last->out[0]) : NULL;
    const struct term *row = other ? &to->terms[other->index] : NULL;
    if (!row || row->kind == TERM_ABSENT || row->batched || to->doubles[other->index] || term_rank(row) == 0 ||
        term_rank(row) > rank || term_count(row) != width || row->view.dims.sizes[term_rank(row) - 1] != width)
        return (struct term){ .kind = TERM_ABSENT };
    to->last = reader;
    to->taken_in[reader - to->file->steps] = true;
    return *row;
}
