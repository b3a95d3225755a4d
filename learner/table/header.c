/* Opening a sheet: what the top of the file shows of its layout. */
#include "table/sheet.h"

#include <string.h>

#include "base/text.h"
#include "table/cell.h"

enum { TITLE_ROWS_MAX = 100 };

/* How well the top of the file reads with one separator. */
struct trial {
    char separator;
    size_t names;        /* the most of the known names in one row */
    int64_t header_line; /* that row's */
    size_t header_width; /* and its cells, of which a title that happens to hold a name has fewer */
    size_t fitting;      /* rows of the width that the file would have with no header */
    size_t width;        /* of the last of those */
};

static json_t *index_names(const char *const *names, size_t count)
{
    AUTO_BUF key = { 0 };
    json_t *places = json_object();
    for (size_t i = 0; i < count; i++) {
        bool taken = json_object_get(places, cell_name_key(names[i], &key));
        json_object_set_new(places, key.data, json_integer(taken ? -1 : (json_int_t)i));
    }
    return places;
}

static size_t count_names(const struct record *record, const json_t *names)
{
    AUTO_BUF key = { 0 };
    json_auto_t *places = index_names(record->cells, record->count);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(names); i++)
        count += json_object_get(places, cell_name_key(json_string_value(json_array_get(names, i)), &key)) != NULL;
    return count;
}

/* Where there may be no header, a value that happens to be a column's name must not make one. */
static size_t score_header(const struct record *record, const struct sheet_hints *hints)
{
    if (record->filled < 2 && !hints->absent)
        return 0;
    size_t needed = count_names(record, hints->needed);
    if (!hints->columns || (needed > 1 && needed == json_array_size(hints->needed)))
        return needed;
    size_t known = count_names(record, hints->columns);
    return 2 * known > MIN(json_array_size(hints->columns), record->filled) ? known : 0;
}

static struct err *try_separator(struct records *records, const struct sheet_hints *hints, struct trial *trial)
{
    size_t full = json_array_size(hints->columns), bare = full - json_array_size(hints->absent);
    records_rewind(records, trial->separator);
    for (int i = 0; i < TITLE_ROWS_MAX; i++) {
        struct record record;
        TRY(records_next(records, &record));
        if (record.count == 0)
            break;
        size_t names = score_header(&record, hints);
        if (names > trial->names || (names > 0 && names == trial->names && record.used > trial->header_width)) {
            trial->header_width = record.used;
            trial->names = names;
            trial->header_line = record.line;
        }
        if (hints->columns && (record.count == bare || (record.count >= full && record.used <= full))) {
            trial->fitting++;
            trial->width = MIN(record.count, full);
        }
    }
    return NULL;
}

/* A comma comes last, since it may be a decimal mark. A fault in the file may be the wrong separator's doing; if it is
 * not, it is met again. */
static struct err *choose_separator(struct records *records, const struct sheet_hints *hints, struct trial *best)
{
    AUTO(err) fault = NULL;
    for (const char *separator = "\t;|,"; *separator; separator++) {
        struct trial trial = { .separator = *separator };
        err_cleanup(&fault);
        fault = try_separator(records, hints, &trial);
        if (trial.names > best->names || (best->names == 0 && trial.fitting > best->fitting))
            *best = trial;
    }
    return best->separator ? NULL : TAKE(fault);
}

/* For a file that fits no hint, looks in its first rows for what was probably meant. */
static struct err *refuse_shape(struct sheet *sheet, const struct sheet_hints *hints)
{
    const char *name = json_string_value(json_array_get(hints->needed, 0)), *nearest = NULL;
    size_t width = 0;
    for (const char *separator = "\t;|,"; *separator; separator++) {
        records_rewind(sheet->records, *separator);
        for (int i = 0; i < 10; i++) {
            AUTO(err) fault = records_next(sheet->records, &sheet->row);
            if (fault)
                break;
            const char **cells = ARENA_NEW(sheet->arena, const char *, sheet->row.count + 1);
            memcpy(cells, sheet->row.cells, sheet->row.count * sizeof *cells);
            nearest = nearest ? nearest : arena_strdup(sheet->arena, text_nearest(name, cells));
            width = MAX(width, sheet->row.count);
        }
    }
    if (width == 0)
        return err_new(ERR_INVALID, "%s is empty; copy the file again", sheet->path);
    if (hints->columns)
        return err_new(ERR_INVALID, "%s has rows of %zu cells, but `columns` names %zu; name each, in order",
                       sheet->path, width, json_array_size(hints->columns));
    if (nearest && strlen(name) > 2)
        return err_new(ERR_INVALID, "%s has no column '%s'; did you mean '%s'?", sheet->path, name,
                       text_printable(sheet->arena, nearest));
    return err_new(
        ERR_INVALID,
        "%s has no column '%s'; check the name, or if the file has no header, list its `columns` in the model "
        "file",
        sheet->path, name);
}

static struct err *read_header(struct sheet *sheet, int64_t line)
{
    do
        TRY(records_next(sheet->records, &sheet->row));
    while (sheet->row.line < line && sheet->row.count > 0);
    sheet->names = ARENA_NEW(sheet->arena, const char *, sheet->row.used + 1);
    for (; sheet->width < sheet->row.used; sheet->width++)
        sheet->names[sheet->width] = text_printable(sheet->arena, sheet->row.cells[sheet->width]);
    sheet->has_header = true;
    sheet->first_line = line + 1;
    return NULL;
}

static bool is_listed(const json_t *names, const json_t *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (json_equal(json_array_get(names, i), name))
            return true;
    return false;
}

/* A title has few cells. A first row with most of them is damaged data, and is refused when it is read. */
static struct err *name_columns(struct sheet *sheet, const struct sheet_hints *hints, size_t width)
{
    size_t full = json_array_size(hints->columns);
    sheet->names = ARENA_NEW(sheet->arena, const char *, full + 1);
    for (size_t i = 0; i < full; i++)
        if (width == full || !is_listed(hints->absent, json_array_get(hints->columns, i)))
            sheet->names[sheet->width++] =
                arena_strdup(sheet->arena, json_string_value(json_array_get(hints->columns, i)));
    const struct record *row = &sheet->row;
    do
        TRY(records_next(sheet->records, &sheet->row));
    while (row->count > 0 && 2 * row->filled <= width && (row->count != width || (row->filled == 1 && !hints->absent)));
    sheet->first_line = row->line;
    return NULL;
}

/* With no sign of either mark, a point is the default, except among the semicolons that decimal commas bring. */
static struct err *find_decimal(struct sheet *sheet)
{
    bool point = false, comma = false, open_comma = false;
    for (sheet_rewind(sheet); sheet->rows_read < SHEET_HEAD_ROWS;) {
        TRY(sheet_next(sheet));
        if (sheet->row.count == 0)
            break;
        for (size_t i = 0; i < sheet->width; i++) {
            char shown = 0;
            enum cell_reading reading = cell_number(sheet->row.cells[i], 0, &(double){ 0 }, &shown);
            open_comma |= reading == CELL_AMBIGUOUS && strchr(sheet->row.cells[i], ',');
            point |= shown == '.';
            comma |= shown == ',';
        }
    }
    if (point != comma || (!comma && !open_comma && sheet->separator != ';'))
        sheet->decimal = comma ? ',' : '.';
    sheet->decimal_assumed = !point && !comma;
    return NULL;
}

struct err *sheet_open(struct stream *stream, const struct sheet_hints *hints, struct sheet **out)
{
    struct arena *arena = arena_new();
    AUTO(sheet) sheet = ARENA_NEW(arena, struct sheet, 1);
    *sheet = (struct sheet){ .arena = arena, .decimal = hints->decimal };
    TRY(records_open(stream, &sheet->records));
    sheet->path = records_path(sheet->records);
    struct trial best = { 0 };
    TRY(choose_separator(sheet->records, hints, &best));
    if (!best.separator)
        return refuse_shape(sheet, hints);
    records_rewind(sheet->records, sheet->separator = best.separator);
    TRY(best.names > 0 ? read_header(sheet, best.header_line) : name_columns(sheet, hints, best.width));
    sheet->places = index_names(sheet->names, sheet->width);
    TRY(sheet->decimal ? NULL : find_decimal(sheet));
    sheet_rewind(sheet);
    *out = TAKE(sheet);
    return NULL;
}

struct sheet *sheet_of_names(const char *path, const char *const *names, size_t count)
{
    struct arena *arena = arena_new();
    struct sheet *sheet = ARENA_NEW(arena, struct sheet, 1);
    *sheet = (struct sheet){ .arena = arena, .path = path, .names = ARENA_NEW(arena, const char *, count + 1) };
    for (; sheet->width < count; sheet->width++)
        sheet->names[sheet->width] = text_printable(arena, names[sheet->width]);
    sheet->places = index_names(sheet->names, count);
    return sheet;
}
