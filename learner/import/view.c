#include "import/view.h"

#include <inttypes.h>
#include <string.h>

#include "base/buf.h"

bool dims_are_sound(const struct dims *dims)
{
    int64_t count = 1;
    for (int i = 0; i < dims->rank; i++) {
        if (dims->sizes[i] < 0 || dims->sizes[i] > DIMS_COUNT_MAX / count)
            return false;
        count *= MAX(dims->sizes[i], 1);
    }
    return true;
}

int64_t dims_between(const struct dims *dims, int first, int end)
{
    int64_t count = 1;
    for (int i = first; i < end; i++)
        count *= dims->sizes[i];
    return count;
}

int64_t dims_count(const struct dims *dims)
{
    return dims_between(dims, 0, dims->rank);
}

bool dims_equal(const struct dims *a, const struct dims *b)
{
    return a->rank == b->rank && memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) == 0;
}

static int64_t size_from_end(const struct dims *dims, int back)
{
    return back <= dims->rank ? dims->sizes[dims->rank - back] : 1;
}

bool dims_broadcast(struct dims *a, const struct dims *b)
{
    struct dims both = { .rank = MAX(a->rank, b->rank) };
    for (int back = 1; back <= both.rank; back++) {
        int64_t left = size_from_end(a, back), right = size_from_end(b, back);
        if (left != right && left != 1 && right != 1)
            return false;
        both.sizes[both.rank - back] = left == 1 ? right : left;
    }
    *a = both;
    return true;
}

struct dims dims_of_shape(const struct shape *shape)
{
    struct dims dims = { .rank = shape->rank };
    memcpy(dims.sizes, shape->dims, shape->rank * sizeof *shape->dims);
    return dims;
}

char *dims_text(struct arena *arena, const struct dims *dims)
{
    AUTO_BUF text = { 0 };
    for (int i = 0; i < dims->rank; i++)
        buf_printf(&text, "%s%" PRId64, i > 0 ? "x" : "", dims->sizes[i]);
    return arena_strdup(arena, dims->rank > 0 ? text.data : "a single number");
}

/* A run of one element says nothing. False if there is no room. */
static bool append(struct view *view, struct run run)
{
    if (run.count <= 1)
        return true;
    if (view->n_runs == VIEW_RUNS_MAX)
        return false;
    view->runs[view->n_runs++] = run;
    return true;
}

struct view view_of_samples(struct dims dims, int64_t samples)
{
    struct view view = { .dims = dims };
    append(&view, (struct run){ samples, 0, .samples = true });
    append(&view, (struct run){ dims_count(&dims) / samples, .step = 1 });
    return view;
}

struct view view_plain(struct dims dims)
{
    return view_of_samples(dims, 1);
}

int64_t view_place(const struct view *view, int64_t element)
{
    int64_t place = view->first;
    for (int i = view->n_runs - 1; i > 0; element /= view->runs[i--].count)
        place += element % view->runs[i].count * view->runs[i].step;
    return view->n_runs > 0 ? place + element * view->runs[0].step : place;
}

void view_merge(struct view *view)
{
    int kept = 0;
    for (int i = 0; i < view->n_runs; i++) {
        struct run run = view->runs[i], *before = &view->runs[MAX(kept - 1, 0)];
        if (kept > 0 && !before->samples && !run.samples && before->step == run.step * run.count)
            *before = (struct run){ before->count * run.count, .step = run.step };
        else
            view->runs[kept++] = run;
    }
    view->n_runs = kept;
}

bool view_same_places(struct view a, struct view b)
{
    view_merge(&a);
    view_merge(&b);
    bool same = a.first == b.first && a.n_runs == b.n_runs;
    for (int i = 0; same && i < a.n_runs; i++)
        same = a.runs[i].count == b.runs[i].count && a.runs[i].step == b.runs[i].step &&
               a.runs[i].samples == b.runs[i].samples;
    return same;
}

const struct run *view_samples(const struct view *view)
{
    for (int i = 0; i < view->n_runs; i++)
        if (view->runs[i].samples)
            return &view->runs[i];
    return NULL;
}

bool view_is_dense(const struct view *view, int64_t count)
{
    const struct run *samples = view_samples(view);
    return dims_count(&view->dims) == count * (samples ? samples->count : 1) &&
           view_same_places(*view, view_packed(*view));
}

bool view_align(struct view *view)
{
    struct view rest = *view, cut = { .dims = view->dims, .first = view->first };
    view_merge(&rest);
    struct run *run = rest.runs;
    for (int axis = 0; axis < cut.dims.rank && dims_count(&cut.dims) > 0; axis++)
        for (int64_t left = cut.dims.sizes[axis]; left > 1; run += run->count == 1) {
            int64_t part = MIN(left, run->count);
            if (MAX(left, run->count) % part != 0 || (run->samples && part < run->count))
                return false;
            run->count /= part;
            left /= part;
            if (!append(&cut, (struct run){ part, run->step * run->count, run->samples, axis }))
                return false;
        }
    /* Room for one more run in each axis that has none, which is all that the functions below can add. */
    int bare = MAX(DIMS_RANK_MAX - cut.dims.rank, 0);
    for (int axis = 0; axis < cut.dims.rank; axis++)
        bare += cut.dims.sizes[axis] <= 1;
    if (cut.n_runs + bare > VIEW_RUNS_MAX)
        return false;
    *view = cut;
    return true;
}

int view_runs_of(const struct view *view, int axis, const struct run **last)
{
    int count = 0;
    *last = NULL;
    for (const struct run *run = view->runs; run < view->runs + view->n_runs; run++)
        if (run->axis == axis) {
            *last = run;
            count++;
        }
    return count;
}

static void copy_axis(struct view *to, int to_axis, const struct view *from, int from_axis)
{
    for (const struct run *run = from->runs; run < from->runs + from->n_runs; run++)
        if (run->axis == from_axis)
            append(to, (struct run){ run->count, run->step, run->samples, to_axis });
}

void view_transpose(struct view *view, const int *order)
{
    struct view turned = { .dims.rank = view->dims.rank, .first = view->first };
    for (int axis = 0; axis < turned.dims.rank; axis++) {
        turned.dims.sizes[axis] = view->dims.sizes[order[axis]];
        copy_axis(&turned, axis, view, order[axis]);
    }
    *view = turned;
}

void view_set_axis(struct view *view, int axis, int64_t size, int64_t step)
{
    struct view changed = { .dims = view->dims, .first = view->first };
    changed.dims.sizes[axis] = size;
    for (int i = 0; i < changed.dims.rank; i++)
        if (i == axis)
            append(&changed, (struct run){ size, step, .axis = axis });
        else
            copy_axis(&changed, i, view, i);
    *view = changed;
}

void view_broadcast(struct view *view, const struct dims *dims)
{
    struct view wide = { .dims = *dims, .first = view->first };
    for (int axis = 0, own = view->dims.rank - dims->rank; axis < dims->rank; axis++, own++)
        if (own >= 0 && view->dims.sizes[own] != 1)
            copy_axis(&wide, axis, view, own);
        else
            append(&wide, (struct run){ dims->sizes[axis], 0, .axis = axis });
    *view = wide;
}

static int64_t outerness(const struct run *run)
{
    return run->samples ? INT64_MAX : run->step == 0 ? INT64_MAX - 1 : run->step;
}

void view_memory_order(const struct view *layout, int *order)
{
    for (int i = 0; i < layout->n_runs; i++) {
        int at = i;
        for (; at > 0 && outerness(&layout->runs[order[at - 1]]) < outerness(&layout->runs[i]); at--)
            order[at] = order[at - 1];
        order[at] = i;
    }
}

struct view view_packed(struct view view)
{
    int order[VIEW_RUNS_MAX];
    view_memory_order(&view, order);
    view.first = 0;
    int64_t step = 1;
    for (int i = view.n_runs; i-- > 0 && !view.runs[order[i]].samples;) {
        view.runs[order[i]].step = step;
        step *= view.runs[order[i]].count;
    }
    return view;
}

struct view view_ordered(struct view view)
{
    for (int i = 0; i < view.n_runs; i++)
        view.runs[i].step = 0;
    return view_packed(view);
}
