/* Where the elements of one of a file's tensors lie in memory. Reshaping, transposing, slicing and broadcasting only
 * change a view, so nothing moves until an op needs its operand in an order in which it does not lie already.
 *
 * Memory is that of one sample. A file's tensors have as many samples as it was exported with, anywhere among their
 * axes, while a graph's have any number, and first. So a view marks the run that goes through the samples; in a file of
 * one sample, there is none to mark. */
#pragma once

#include "graph/tensor.h"

enum {
    DIMS_RANK_MAX = 8, /* of a file's tensor */
    VIEW_RUNS_MAX = 16,
    DIMS_COUNT_MAX = INT32_MAX,
};

struct dims {
    int rank;
    int64_t sizes[VIEW_RUNS_MAX];
};

#define DIMS(...) ((struct dims){ (int)COUNT(((int64_t[]){ __VA_ARGS__ })), { __VA_ARGS__ } })

/* Whether no size is negative, and those that are not 0 give at most DIMS_COUNT_MAX. All others here assume so. */
bool dims_are_sound(const struct dims *dims);
/* The product of the sizes from `first` and before `end`. */
int64_t dims_between(const struct dims *dims, int first, int end);
int64_t dims_count(const struct dims *dims);
bool dims_equal(const struct dims *a, const struct dims *b);
/* Widens `a` to what it and `b` broadcast to. */
MUST_USE bool dims_broadcast(struct dims *a, const struct dims *b);
struct dims dims_of_shape(const struct shape *shape);
char *dims_text(struct arena *arena, const struct dims *dims);

struct run {
    int64_t count, step;
    bool samples; /* then its step is 0 */
    int axis;     /* once the view is aligned */
};

/* The runs count through the elements in the order of `dims`, whose axes they need not follow. */
struct view {
    struct dims dims;
    int64_t first;
    int n_runs;
    struct run runs[VIEW_RUNS_MAX];
};

struct view view_plain(struct dims dims);
/* The same, for `samples` of them that start the first axis. */
struct view view_of_samples(struct dims dims, int64_t samples);
int64_t view_place(const struct view *view, int64_t element);
/* Joins the runs that continue each other. */
void view_merge(struct view *view);
/* Whether they put all elements in the same places, whatever their dims. */
bool view_same_places(struct view a, struct view b);
/* Whether, the samples apart, it goes once through all of `count` places, in any order. */
bool view_is_dense(const struct view *view, int64_t count);
/* The run of the samples, or NULL. */
const struct run *view_samples(const struct view *view);

/* Cuts the runs where the axes meet. False if they cannot be cut there. */
MUST_USE bool view_align(struct view *view);

/* These need an aligned view, and leave it so. */

/* How many runs an axis has, and the last of them. */
int view_runs_of(const struct view *view, int axis, const struct run **last);
/* Axis i becomes what axis order[i] was. */
void view_transpose(struct view *view, const int *order);
/* Gives an axis a new size, and one run with this step in place of those that it had. */
void view_set_axis(struct view *view, int axis, int64_t size, int64_t step);
/* `dims` must be what its own broadcast to. */
void view_broadcast(struct view *view, const struct dims *dims);

/* A layout is a dense view, for memory that is yet to be written. */

enum { STEP_INNERMOST = -1 };

/* The layout that keeps the order of the view's steps. Those that are 0 come first. */
struct view view_packed(struct view view);
/* The layout that has the elements in their own order. */
struct view view_ordered(struct view view);
/* Sets `order` to the layout's runs from the outermost, which is that of the samples, to the innermost. */
void view_memory_order(const struct view *layout, int *order);
