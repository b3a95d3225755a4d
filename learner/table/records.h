/* A text file as records of cells, which a separator parts and quotes may protect. Blank records are left out. */
#pragma once

#include "samples/lines.h"

enum { RECORD_BYTES_MAX = 1 << 22, RECORD_CELLS_MAX = 1 << 16 };

struct records;

struct record {
    const char **cells; /* with no space around them */
    size_t count;       /* 0 at the end of the file */
    size_t filled;      /* the cells that are not empty */
    size_t used;        /* up to the last of those */
    int64_t line;       /* on which it starts */
    bool unended;       /* the file ends with it, and with no line break */
};

/* Takes over `stream`, even if it fails. */
MUST_USE struct err *records_open(struct stream *stream, struct records **records);
void records_free(struct records *records);
DEFINE_AUTO(records)

const char *records_path(const struct records *records);
/* Starts from the top, as is needed before the first record. */
void records_rewind(struct records *records, char separator);
/* `record` is good until the next call. */
MUST_USE struct err *records_next(struct records *records, struct record *record);
