/* What a format of data provides: a way to read its settings, and a reader that turns its files into samples. */
#pragma once

#include "samples/schema.h"
#include "samples/source.h"
#include "samples/split.h"
#include "yml/yml.h"

enum { READER_ROWS_MAX = INT32_MAX, FORMAT_KEYS_MAX = 8 };

struct reader;

struct reader_ops {
    /* Writes field i of the samples at `rows`, which ascend, one after another at to[i]. */
    struct err *(*read)(struct reader *reader, const int32_t *rows, int64_t count, void *const *to);
    /* The file that a sample came from, if each has its own. May be NULL. */
    const char *(*file)(const struct reader *reader, int64_t row);
    /* Frees all but the arena. May be NULL. */
    void (*close)(struct reader *reader);
};

/* The first member of each format's own struct, which lives in `arena`. */
struct reader {
    const struct reader_ops *ops;
    struct arena *arena;
    int64_t rows;
    /* Any rows are as cheap as the next ones, threads may read at once, and reading allocates nothing. */
    bool in_place;
    int64_t spare_memory;      /* that decoding may take, for whoever reads to set */
    const char *warning;       /* for the log, or NULL */
    int64_t classes;           /* if labels are given as numbers: the highest, plus one */
    const char *highest_label; /* and "FILE: sample 12", the first that has it */
};

/* A zeroed struct of `bytes` bytes that starts with a reader. */
struct reader *reader_new(const struct reader_ops *ops, size_t bytes);
void reader_free(struct reader *reader);
DEFINE_AUTO(reader)

/* The reader borrows `schema` and `settings`, and nothing else. */
struct opening {
    struct schema *schema; /* if it is empty, it is to be learnt from the rows that `split` leaves */
    const void *settings;  /* from the model file; NULL when there are no labels */
    const struct source *sources;
    size_t n_sources;
    bool labelled;
    enum labels_wanted wanted;
    /* These matter only when learning. */
    struct split split;
    const char *test_path; /* of the first test source, or NULL */
};

struct format {
    const char *name;
    const char *keys[FORMAT_KEYS_MAX]; /* its own, in the model file's `data` */
    const char *example;               /* of `train` */
    bool file_per_field;               /* `train` maps fields to files, and is not one path */
    bool holds_out_tail;
    /* Reads its keys, and touches no file. */
    struct err *(*read_settings)(struct arena *arena, const struct yml *data, const void **settings);
    /* Every error names the file, and the row where there is one. */
    struct err *(*open)(const struct opening *opening, struct reader **reader);
};

/* Refuses the key of `node` unless it will do as the name of an input. */
MUST_USE struct err *format_check_input_name(const struct yml *node);
