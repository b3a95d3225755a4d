/* Sizes are constants here, and a dynamic batch's is made up. That does for shapes, but not for arithmetic. So each
 * constant that comes of it has a double, which is worked out for a batch half as large again. */
#include "import/rules.h"

static bool only_shapes(const struct rule *rule, size_t place)
{
    rule_lower *const shapers[] = {
        lower_constant_of_shape, lower_expand, lower_range, lower_reshape, lower_slice, lower_split, lower_tile
    };
    for (size_t i = 0; i < COUNT(shapers); i++)
        if (rule->lower == shapers[i])
            return rule_marks(rule->fixed, place);
    return rule_marks(rule->unread, place);
}

/* Of use only for its dims. */
static struct term with_more_samples(struct term term)
{
    const struct run *samples = view_samples(&term.view);
    int64_t before = 1;
    for (const struct run *run = term.view.runs; samples && run < samples; run++)
        before *= run->count;
    int axis = 0;
    while (axis < term_rank(&term) - 1 && dims_between(&term.view.dims, 0, axis + 1) <= before)
        axis++;
    term.view.dims.sizes[axis] += term.view.dims.sizes[axis] / 2;
    return term;
}

/* Replaces the operands that have doubles, and says whether any has. */
static bool take_doubles(const struct lowering *to, struct term *in)
{
    const struct step *step = to->step;
    const bool measures = step->rule->lower == lower_shape || step->rule->lower == lower_size;
    bool any = false;
    for (size_t i = 0; i < step->node->n_input; i++)
        if (measures && in[i].batched) {
            in[i] = with_more_samples(in[i]);
            any = true;
        } else if (step->in[i] && to->doubles[step->in[i]->index] && !only_shapes(step->rule, i)) {
            in[i] = *to->doubles[step->in[i]->index];
            any = true;
        }
    return any;
}

static bool differ(const struct term *a, const struct term *b)
{
    const struct term mine = term_distinct(a), theirs = term_distinct(b);
    bool same = term_count(&mine) == term_count(&theirs);
    for (int64_t i = 0; same && i < term_count(&mine); i++)
        same = term_number(&mine, i) == term_number(&theirs, i);
    return !same;
}

struct err *doubles_follow(struct lowering *to, struct term *in, const struct term *out, struct arena *operands)
{
    if (!to->file->dynamic || !take_doubles(to, in))
        return NULL;
    if (out->kind != TERM_FIXED)
        return err_new(ERR_INVALID, "it computes with the size of the batch, which may only shape tensors; "
                                    "take that out of the module, or write a number in its place");
    struct term *other = ARENA_NEW(operands, struct term, to->step->node->n_output);
    TRY(to->step->rule->lower(to, in, other));
    for (size_t i = 0; i < to->step->node->n_output; i++)
        if (to->step->out[i] && out[i].kind == TERM_FIXED && differ(&out[i], &other[i])) {
            struct term *kept = ARENA_NEW(to->scratch, struct term, 1);
            *kept = other[i];
            to->doubles[to->step->out[i]->index] = kept;
        }
    return NULL;
}
