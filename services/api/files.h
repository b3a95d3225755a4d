/* What the routes for single results share with the one that packs them all. */
#pragma once

#include "api/folder.h"

/* The object's path among the results, safe to unpack; NULL if it is no file that a job could have written. */
const char *results_name(struct arena *arena, const struct folder *results, const struct store_object *object);
/* Where the rest is, if the job wrote its results to a volume; else NULL. */
const char *results_remark(struct arena *arena, const struct job *job);
