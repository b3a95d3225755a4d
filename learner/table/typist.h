/* Rows that come cell by cell, and not in a file, encoded as the model that learnt from a table expects. */
#pragma once

#include "table/encoder.h"

/* A column that the model reads. */
struct typist_column {
    const char *name;
    bool numeric;
    const json_t *values; /* the keys of its categories, if it has a list of them */
    const json_t *known;  /* the same, as the keys of an object */
};

struct typist {
    struct typist_column *columns; /* in the order in which the model file names them */
    size_t n_columns;

    /* The rest is private. */
    struct arena *arena;
    struct schema *schema;
    json_t *indexes;
    struct sheet *sheet;
    struct encoder *encoder;
};

/* One row, with a cell for each of those columns. A cell is UTF-8, with no space around it. */
struct typed_row {
    const char **cells;
    int64_t number; /* from 1, for a refusal */
    char decimal;   /* or 0 if the mark is not known */
    bool allow_unknown;
};

/* Borrows `schema`. */
MUST_USE struct err *typist_new(struct schema *schema, struct typist **typist);
void typist_free(struct typist *typist);
DEFINE_AUTO(typist)

/* Sets places[i] to where the model's column i is among those of `sheet`. */
MUST_USE struct err *typist_match(const struct typist *typist, const struct sheet *sheet, size_t *places);
/* The same for rows of `width` cells with no names. They are the training file's columns, with or without its labels,
 * if the model file listed those; or just the model's. */
MUST_USE struct err *typist_match_unnamed(const struct typist *typist, size_t width, size_t *places);
/* Writes the row as the sample `index` of each input's buffer. A category that training did not meet is ERR_INVALID
 * unless it is allowed, when it counts as missing, as it does in a file. */
MUST_USE struct err *typist_write(struct typist *typist, const struct typed_row *row, void *const *buffers,
                                  int64_t index);
