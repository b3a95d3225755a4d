/* A text file as lines of UTF-8, however it was saved: gzipped or not, with a byte-order mark, in UTF-16, or with CRLF
 * or CR. A line that is not valid UTF-8 is taken for Windows-1252, and so for Latin-1. */
#pragma once

#include "samples/stream.h"

struct lines;

/* A line with its '\n', or a part of a very long one that ends between characters. It holds no NUL, and one follows. */
struct line {
    const char *text;
    size_t length;  /* 0 at the end of the file */
    int64_t number; /* from 1 */
};

MUST_USE struct err *lines_open(const char *path, struct lines **lines);
/* Takes over `stream`, even if it fails. */
MUST_USE struct err *lines_of_stream(struct stream *stream, struct lines **lines);
void lines_free(struct lines *lines);
DEFINE_AUTO(lines)

const char *lines_path(const struct lines *lines);
/* `line` is good until the next call. */
MUST_USE struct err *lines_next(struct lines *lines, struct line *line);
void lines_rewind(struct lines *lines);
