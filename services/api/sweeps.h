/* What a sweep adds to a job's JSON, and its leader board. */
#pragma once

#include "api/call.h"

http_step api_trials;

/* Gives the view of a sweep its `sweep` and `progress`, and that of a trial its `trial_of`. */
MUST_USE struct err *sweeps_add_to_view(struct db *db, const struct job *job, json_t *view);
