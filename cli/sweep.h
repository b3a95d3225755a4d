/* Sweeps: the leader board, as part of `show` and as the verb `trials`. */
#pragma once

#include "cli/commands.h"
#include "cli/job.h"

command cli_trials;

/* The first few trials of the job whose JSON is `view`, as a new array. Leaves `trials` as it is for any but a sweep.
 */
MUST_USE struct err *sweep_get_leaders(const struct job *job, const json_t *view, json_t **trials);
void sweep_print(struct arena *arena, const json_t *view, const json_t *trials);
/* ERR_INVALID if the job is no sweep, or has no best trial yet. */
MUST_USE struct err *sweep_best_id(struct arena *arena, const json_t *view, const char **id);
