/* Data in test_folder(), opened as a model file would have it. */
#pragma once

#include "dataset/dataset.h"
#include "support/support.h"

#define BYTES(text) text, sizeof(text) - 1
#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* All of some samples, in an arena. */
struct loaded {
    int64_t count;
    size_t n_fields;
    struct field fields[SCHEMA_FIELDS_MAX]; /* without their names */
    void **data;
    const char *schema;
};

/* Replaces the file with PATH.gz. */
const char *compress_file(struct arena *arena, const char *path);
/* `data` is the YAML of that section, and `schema` a saved one or NULL. The spec lives in `arena`. */
MUST_USE struct err *open_data(struct arena *arena, const char *data, enum labels_wanted wanted, const char *schema,
                               struct dataset **dataset);
MUST_USE struct err *load_samples(struct arena *arena, const struct samples *samples, struct loaded *loaded);
/* Opens and loads both parts. */
MUST_USE struct err *load_data(struct arena *arena, const char *data, enum labels_wanted wanted, struct loaded *parts);
/* `names` are in test_folder(), and end with NULL. */
MUST_USE struct err *load_unlabelled(struct arena *arena, const char *schema, const char *const *names,
                                     struct loaded *loaded);
/* Whether the first `n_fields` fields are the same, bit for bit. */
bool loaded_alike(const struct loaded *a, const struct loaded *b, size_t n_fields);
/* The values of a field: "1 0.5|2 0" for two samples. */
const char *loaded_text(struct arena *arena, const struct loaded *loaded, size_t field);
