/* What each trial of a sweep is given. Pure: a sweep and a trial's number, from 1, decide it. */
#pragma once

#include "manifest/manifest.h"

/* A value for each dimension. The methods random and ASHA draw alike. In a space whose points can be counted no two
 * trials get the same one; in any other, a dimension's values depend on its name and not on its neighbours. */
struct value *draw_values(struct arena *arena, const struct sweep *sweep, int number);
/* The trial's own spec, at the first rung. It borrows from the sweep's, but shares no `hyperparams` with it. */
struct manifest draw_spec(struct arena *arena, const struct manifest *of_sweep, int number);
/* Changes such a spec to train up to this rung's budget. Does nothing unless the rungs have a variable. */
void draw_set_rung(struct arena *arena, const struct rungs *rungs, int rung, struct manifest *spec);
