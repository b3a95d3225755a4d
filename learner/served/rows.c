/* A model that learnt from a table takes rows as they are: an input for each column, one input of rows, or a CSV file.
 */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "served/manner.h"
#include "table/table.h"
#include "table/typist.h"

#define WHOLE "the request"

/* The cell of a row is element first + row * stride. */
struct strand {
    const struct payload *payload;
    int64_t first, stride;
};

struct rows {
    struct strand *strands; /* for each of the model's columns */
    size_t *places;
    char decimal;
};

static struct err *describe(struct served *served)
{
    served->takes = "rows";
    TRY(typist_new(served->predictor->schema, &served->typist));
    for (size_t i = 0; i < served->typist->n_columns; i++) {
        const struct typist_column *column = &served->typist->columns[i];
        enum datatype type = column->numeric ? DATATYPE_FP64 : DATATYPE_BYTES;
        served_add_input(served, column->name, type, (struct shape){ 0 })->values = column->values;
    }
    return NULL;
}

static struct err *match_names(const struct served *served, const char *const *names, size_t count, size_t *places)
{
    AUTO(sheet) sheet = sheet_of_names(WHOLE, names, count);
    return typist_match(served->typist, sheet, places);
}

static struct err *accept_columns(const struct served *served, struct question *question, struct rows *rows)
{
    const char **names = ARENA_NEW(question->arena, const char *, question->n_inputs);
    for (size_t i = 0; i < question->n_inputs; i++)
        names[i] = question->inputs[i].name;
    TRY(match_names(served, names, question->n_inputs, rows->places));
    question->samples = shape_count(&question->inputs[rows->places[0]].shape);
    for (size_t i = 0; i < served->n_inputs; i++) {
        const struct payload *input = &question->inputs[rows->places[i]];
        if (shape_count(&input->shape) != question->samples)
            return err_new(
                ERR_INVALID, "'%s' has %" PRId64 " values, but '%s' has %" PRId64 "; give each one for every row",
                served->inputs[i].name, shape_count(&input->shape), served->inputs[0].name, question->samples);
        rows->strands[i] = (struct strand){ input, 0, 1 };
    }
    return NULL;
}

static struct err *accept_table(const struct served *served, struct question *question, struct rows *rows)
{
    const struct payload *table = question->inputs;
    if (table->shape.rank > 2)
        return err_new(ERR_INVALID, "the data has the shape %s; give a list of rows",
                       payload_shape_text(question->arena, &table->shape));
    size_t width = table->shape.rank > 0 ? shape_last(&table->shape) : 1;
    if (question->columns && question->n_columns != width)
        return err_new(ERR_INVALID, "there are %zu names, but a row has %zu cells", question->n_columns, width);
    TRY(question->columns ? match_names(served, question->columns, width, rows->places)
                          : typist_match_unnamed(served->typist, width, rows->places));
    question->samples = shape_count(&table->shape) / (int64_t)width;
    for (size_t i = 0; i < served->n_inputs; i++)
        rows->strands[i] = (struct strand){ table, (int64_t)rows->places[i], (int64_t)width };
    return NULL;
}

static struct err *copy_rows(const struct served *served, struct question *question, const struct rows *rows,
                             struct sheet *sheet, struct buf *cells)
{
    for (;; question->samples++) {
        TRY(sheet_next(sheet));
        if (sheet->row.count == 0)
            return question->samples > 0 ? NULL : err_new(ERR_INVALID, WHOLE " has no rows below its header; add some");
        TRY(served_check_steps(served, question->samples + 1));
        for (size_t i = 0; i < served->n_inputs; i++) {
            const char *cell = sheet->row.cells[rows->places[i]];
            uint32_t size = strlen(cell);
            buf_append(cells, &size, sizeof size);
            buf_append(cells, cell, size);
        }
    }
}

/* It is read as `predict` reads a file, and becomes a table of just the model's columns. */
static struct err *accept_csv(const struct served *served, struct question *question, struct rows *rows)
{
    const struct item *file = question->inputs[0].items;
    AUTO(sheet) sheet = NULL;
    AUTO_BUF cells = { 0 };
    TRY(table_open_sheet(served->predictor->schema, false, stream_of_bytes(WHOLE, file->text, file->size), &sheet));
    TRY(typist_match(served->typist, sheet, rows->places));
    TRY(copy_rows(served, question, rows, sheet, &cells));
    rows->decimal = sheet->decimal;

    struct payload *table = ARENA_NEW(question->arena, struct payload, 1);
    *table = (struct payload){ .shape = SHAPE(question->samples, (int64_t)served->n_inputs), .type = DATATYPE_BYTES };
    for (size_t i = 0; i < served->n_inputs; i++)
        rows->strands[i] = (struct strand){ table, (int64_t)i, (int64_t)served->n_inputs };
    question->bytes += (int64_t)(cells.length + shape_count(&table->shape) * sizeof(struct item));
    return payload_take_raw(question->arena, table, arena_copy(question->arena, cells.data, cells.length),
                            cells.length);
}

static bool is_csv(const struct question *question)
{
    const struct payload *input = question->inputs;
    bool lone = question->n_inputs == 1 && (input->name ? text_equal(input->name, "csv") : input->shape.rank == 0);
    return lone && shape_count(&input->shape) == 1 && input->items && item_is_string(input->items);
}

static struct err *accept_rows(const struct served *served, struct question *question)
{
    struct rows *rows = question->state = ARENA_NEW(question->arena, struct rows, 1);
    *rows = (struct rows){ ARENA_NEW(question->arena, struct strand, served->n_inputs),
                           ARENA_NEW(question->arena, size_t, served->n_inputs), '.' };
    TRY(is_csv(question)           ? accept_csv(served, question, rows)
        : question->inputs[0].name ? accept_columns(served, question, rows)
                                   : accept_table(served, question, rows));
    question->steps = question->samples;
    return NULL;
}

static struct err *ask(const struct served *served, struct question *question, int64_t step, int64_t index)
{
    AUTO(arena) scratch = arena_new();
    const struct rows *rows = question->state;
    const char **cells = ARENA_NEW(scratch, const char *, served->n_inputs);
    for (size_t i = 0; i < served->n_inputs; i++) {
        const struct strand *strand = &rows->strands[i];
        TRY(err_wrap(payload_text(scratch, strand->payload, strand->first + step * strand->stride, &cells[i]),
                     "row %" PRId64 ": column '%s'", step + 1, served->inputs[i].name));
        cells[i] = text_trim(scratch, cells[i]);
    }
    struct typed_row row = { cells, step + 1, rows->decimal, question->allow_unknown };
    return typist_write(served->typist, &row, served->predictor->inputs, index);
}

const struct manner manner_rows = { describe, accept_rows, ask, NULL };
