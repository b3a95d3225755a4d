#include "table/records.h"

#include <csv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/buf.h"

struct records {
    struct lines *lines;
    struct csv_parser parser;
    struct buf text; /* of the cells so far, each with its NUL */
    size_t count;
    bool complete, unended;
    const char *cells[RECORD_CELLS_MAX];
};

struct err *records_open(struct stream *stream, struct records **out)
{
    AUTO(records) records = memory_new(sizeof *records);
    csv_init(&records->parser, 0);
    csv_set_realloc_func(&records->parser, memory_resize);
    csv_set_blk_size(&records->parser, 64 * KIB);
    TRY(lines_of_stream(stream, &records->lines));
    *out = TAKE(records);
    return NULL;
}

void records_free(struct records *records)
{
    csv_free(&records->parser);
    lines_cleanup(&records->lines);
    buf_release(&records->text);
    free(records);
}

const char *records_path(const struct records *records)
{
    return lines_path(records->lines);
}

void records_rewind(struct records *records, char separator)
{
    csv_set_opts(&records->parser, 0);
    csv_fini(&records->parser, NULL, NULL, NULL);
    csv_set_delim(&records->parser, separator);
    lines_rewind(records->lines);
}

/* A byte-order mark is found within files that were joined. */
static const char *const spaces[] = { " ", "\t", "\n", "\u00a0", "\ufeff", "\u200b" };

/* The bytes of one space at the start of `text`, or at its end. */
static size_t space_at(const char *text, size_t length, bool end)
{
    if (length == 0 || (int8_t)text[end ? length - 1 : 0] > ' ')
        return 0;
    for (size_t i = 0; i < COUNT(spaces); i++) {
        size_t bytes = strlen(spaces[i]);
        if (bytes <= length && memcmp(end ? text + length - bytes : text, spaces[i], bytes) == 0)
            return bytes;
    }
    return 0;
}

static void add_cell(void *cell, size_t length, void *context)
{
    struct records *records = context;
    const char *text = cell;
    for (size_t space; (space = space_at(text, length, false)) > 0; length -= space)
        text += space;
    for (size_t space; (space = space_at(text, length, true)) > 0;)
        length -= space;
    buf_append(&records->text, text, length);
    buf_append(&records->text, "", 1);
    records->count++;
}

static void end_record(int terminator, void *context)
{
    struct records *records = context;
    records->complete = true;
    records->unended = terminator != '\n';
}

/* A quote within a cell, as in 5" nail, is let pass, but not one that is still open at the end. */
static struct err *parse_record(struct records *records, int64_t *first_line)
{
    buf_truncate(&records->text, 0);
    records->count = 0;
    records->complete = false;
    for (size_t bytes = 0; !records->complete;) {
        struct line line;
        TRY(lines_next(records->lines, &line));
        if (bytes == 0 && line.length > 0 && !line.text[strspn(line.text, " \n")])
            continue;
        *first_line = bytes == 0 ? line.number : *first_line;
        bytes += line.length;
        csv_set_opts(&records->parser, line.length > 0 ? 0 : CSV_STRICT | CSV_STRICT_FINI);
        csv_parse(&records->parser, line.text, line.length, add_cell, end_record, records);
        if (line.length == 0 && csv_fini(&records->parser, add_cell, end_record, records) != 0)
            return err_new(ERR_INVALID, "%s:%" PRId64 ": a quote in this row is never closed; close it, or remove it",
                           records_path(records), *first_line);
        if (bytes > RECORD_BYTES_MAX || records->count > RECORD_CELLS_MAX)
            return err_new(ERR_INVALID,
                           "%s:%" PRId64 ": this row is over the limit of 4 MiB or %d cells; is a quote left open?",
                           records_path(records), *first_line, RECORD_CELLS_MAX);
        records->complete |= line.length == 0;
    }
    return NULL;
}

struct err *records_next(struct records *records, struct record *record)
{
    do {
        *record = (struct record){ .cells = records->cells };
        TRY(parse_record(records, &record->line));
        record->unended = records->unended;
        for (const char *cell = records->text.data; record->count < records->count; cell += strlen(cell) + 1) {
            records->cells[record->count++] = cell;
            record->filled += *cell != '\0';
            record->used = *cell ? record->count : record->used;
        }
    } while (record->count > 0 && record->filled == 0);
    return NULL;
}
