/* The model in a job's results that `ffdl-learner serve` can load, going by the names of the files. Pure. */
#pragma once

#include "json/json.h"

struct servable {
    const char *folder; /* within the results: "", or ends with a slash */
    const char **files; /* in that, up to a NULL. The first is the one to name to the model server. */
    int64_t bytes;      /* of them all */
};

struct result_file {
    const char *name; /* from the top of the results */
    int64_t bytes;
};

/* Whether servable_find has any use for a file of this name. */
bool servable_heeds(const char *name);
/* `path` is a folder or a file of the results, or NULL for the model at their top, or else the only one that they have.
 * ERR_INVALID says what there is instead. */
MUST_USE struct err *servable_find(struct arena *arena, const struct result_file *files, size_t count, const char *path,
                                   struct servable *model);
/* Of its first file, from the top of the results. */
const char *servable_path(struct arena *arena, const struct servable *model);

/* The database holds this form, so members may be added but never renamed or reused. */
json_t *servable_to_json(const struct servable *model);
struct servable servable_from_json(struct arena *arena, const json_t *json);
