/* A type of collector. collector.c finds its files and sees them change; the source knows what is in them. */
#pragma once

#include "collector/collector.h"

enum { SOURCE_LINE_MAX = 256 << 10 };
#define SOURCE_TEXT_MAX (2 * GIB) /* of one file */

/* A file that is being followed. If it is written afresh, all but its names start again from zero. */
struct tail {
    const char *path;  /* from the root */
    const char *inner; /* the end of it, from the folder that was searched */
    int64_t offset;
    int64_t lines;
    bool after_return, in_long_line;
    void *state; /* the source's own */
};

struct pass {
    double now;
    double deadline; /* for this file, on clock_seconds() */
    bool last;
};

struct source;

struct source_ops {
    bool charts; /* its files are at any depth in chart_dirs, and not in log_dir or a folder of it */
    bool (*wants)(const char *name);
    /* Reads on from the tail's offset, and says whether it had to leave some. */
    bool (*read)(struct source *, struct tail *, int fd, const struct pass *);
    /* The rest are optional. This one is called when every file has been read to its end. */
    void (*settle)(struct source *, const struct pass *);
    void (*forget)(void *state);
    void (*release)(struct source *);
};

/* The first member of each source's own struct, which lives in the collector's arena. */
struct source {
    const struct source_ops *ops;
    const struct collector_plan *plan;
    bool told_of_record, told_of_size;
};

struct source *tensorboard_source(struct arena *arena);
struct source *emetrics_source(struct arena *arena);
/* Even after an error, `out` is to be released. */
MUST_USE struct err *regex_source(struct arena *arena, const struct evaluation_metrics *settings, struct source **out);

/* Does nothing if `*told`, which it sets. */
void source_notice(const struct source *source, bool *told, const char *format, ...) PRINTF(3, 4);
/* Passes the record on, or tells why not. */
void source_emit(struct source *source, const char *path, json_t *record);
/* A record's origin begins with this. */
uint64_t source_origin(const struct source *source, const char *text);
/* The file's first folder if that is named like 2 or learner-2, which makes it a sub-run; else "". */
const char *source_subid(struct arena *arena, const struct tail *tail);

struct line {
    const char *text; /* UTF-8, with neither its end nor a byte-order mark */
    int64_t offset, number;
    bool cut;    /* it was longer than SOURCE_LINE_MAX */
    bool mended; /* it was not UTF-8 */
};

typedef void line_visitor(struct source *source, struct tail *tail, const struct line *line);

/* A `read` for text, whose lines end with LF, CRLF or CR. */
bool source_read_lines(struct source *source, struct tail *tail, int fd, const struct pass *pass, line_visitor *visit);
