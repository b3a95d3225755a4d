#include "steering/gauge.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "manifest/sweep.h"

enum { NAMES_SHOWN = 20 };

/* Of those that `metric` names, or with NULL of all. */
static const char *list_names(struct arena *arena, const struct curve *curves, size_t count, const char *metric)
{
    const char *names[NAMES_SHOWN + 2] = { 0 };
    size_t listed = 0;
    for (const struct curve *curve = curves; curve < curves + count && listed <= NAMES_SHOWN; curve++) {
        const char *name = arena_printf(arena, "%s%s%s", curve->label, *curve->label ? "/" : "", curve->key);
        if ((!metric || sweep_metric_is(metric, curve->label, curve->key)) && !text_is_among(name, names)) {
            names[listed] = listed < NAMES_SHOWN ? name : "and more";
            listed++;
        }
    }
    return listed > 0 ? text_join(arena, names) : "nothing";
}

static bool comes_before(const struct curve *a, const struct curve *b)
{
    return (strverscmp(a->subid, b->subid) ?: strverscmp(a->run, b->run)) < 0;
}

struct err *gauge_find(struct db *db, struct arena *arena, const char *job_id, const char *metric, int64_t stale,
                       struct gauge *gauge)
{
    struct curve *curves;
    size_t all, count = 0;
    TRY(db_curves(db, arena, job_id, NULL, CURVES_MAX, &curves, &all));
    for (size_t i = 0; i < all; i++)
        if (curves[i].last_span > stale)
            curves[count++] = curves[i];
    *gauge = (struct gauge){ 0 };
    for (const struct curve *curve = curves; curve < curves + count; curve++) {
        if (!sweep_metric_is(metric, curve->label, curve->key))
            continue;
        gauge->ambiguous |= gauge->curve && !text_equal(gauge->curve->label, curve->label);
        if (!gauge->curve || comes_before(curve, gauge->curve))
            gauge->curve = curve;
    }
    gauge->names = list_names(arena, curves, count, gauge->ambiguous ? metric : NULL);
    return NULL;
}

static double finite_or_nan(double value)
{
    return isfinite(value) ? value : NAN;
}

struct err *gauge_latest(struct db *db, const struct gauge *gauge, struct point *point)
{
    AUTO(arena) scratch = arena_new();
    struct curve_span *spans;
    size_t count;
    TRY(db_curve_spans(db, scratch, gauge->curve, gauge->curve->last_span - 1, &spans, &count));
    if (count == 0)
        return err_new(ERR_NOT_FOUND, "a trial has been deleted");
    *point = spans[count - 1].points[spans[count - 1].count - 1];
    point->step = point->step == POINT_NO_STEP ? 0 : point->step;
    point->value = finite_or_nan(point->value);
    return NULL;
}

struct err *gauge_at(struct db *db, const struct gauge *gauge, int64_t step, bool *reached, double *value)
{
    AUTO_BUF points = { 0 };
    int64_t count;
    TRY(curves_read(db, gauge->curve, (struct curve_view){ step, INT64_MAX, .points = 2 }, &points, &count));
    *reached = points_count(&points) > 0;
    if (*reached)
        *value = finite_or_nan(points_in(&points)->value);
    return NULL;
}
