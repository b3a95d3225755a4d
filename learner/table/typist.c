#include "table/typist.h"

#include "base/text.h"

enum { VALUES_NAMED_MAX = 50 };

static struct typist_column *column_called(struct typist *typist, const char *name)
{
    for (size_t i = 0; i < typist->n_columns; i++)
        if (text_equal(typist->columns[i].name, name))
            return &typist->columns[i];
    struct typist_column *column = ARENA_PUSH(typist->arena, typist->columns, typist->n_columns);
    column->name = name;
    return column;
}

static struct err *add_feature(struct typist *typist, const json_t *feature)
{
    const char *name = json_member_text(feature, "column");
    if (!name)
        return schema_damaged("learnt");
    struct typist_column *column = column_called(typist, name);
    const json_t *values = json_object_get(feature, "values");
    column->numeric |= recipe_feature_kind(feature) == NUMERIC || recipe_feature_kind(feature) == BUCKETED;
    if (!values || column->values)
        return NULL;
    json_t *known = json_object();
    for (size_t i = 0; i < json_array_size(values); i++)
        json_object_set_new(known, json_string_value(json_array_get(values, i)), json_true());
    json_array_append_new(typist->indexes, known);
    column->values = values;
    column->known = known;
    return NULL;
}

static const char **column_names(struct arena *arena, const struct typist *typist)
{
    const char **names = ARENA_NEW(arena, const char *, typist->n_columns + 1);
    for (size_t i = 0; i < typist->n_columns; i++)
        names[i] = typist->columns[i].name;
    return names;
}

struct err *typist_new(struct schema *schema, struct typist **out)
{
    struct arena *arena = arena_new();
    AUTO(typist) typist = ARENA_NEW(arena, struct typist, 1);
    *typist = (struct typist){ .arena = arena, .schema = schema, .indexes = json_array() };
    json_auto_t *leaves = recipe_leaves(schema->learnt);
    for (size_t i = 0; i < json_array_size(leaves); i++)
        TRY(add_feature(typist, json_array_get(leaves, i)));
    typist->sheet = sheet_of_names("the model", column_names(arena, typist), typist->n_columns);
    TRY(encoder_new(&(struct opening){ .schema = schema }, typist->sheet, &typist->encoder));
    *out = TAKE(typist);
    return NULL;
}

void typist_free(struct typist *typist)
{
    encoder_cleanup(&typist->encoder);
    sheet_cleanup(&typist->sheet);
    json_decref(typist->indexes);
    arena_free(typist->arena);
}

struct err *typist_match(const struct typist *typist, const struct sheet *sheet, size_t *places)
{
    for (size_t i = 0; i < typist->n_columns; i++)
        TRY(sheet_find(sheet, typist->columns[i].name, &places[i]));
    return NULL;
}

struct err *typist_match_unnamed(const struct typist *typist, size_t width, size_t *places)
{
    AUTO(arena) scratch = arena_new();
    const char **names = json_member_texts(scratch, typist->schema->learnt, "columns");
    const char **labels = json_member_texts(scratch, typist->schema->learnt, "labels");
    bool labelled = width == json_array_size(json_object_get(typist->schema->learnt, "columns"));
    size_t count = 0;
    for (const char **name = names; *name; name++)
        if (labelled || !text_is_among(*name, labels))
            names[count++] = *name;
    names[count] = NULL;
    if (count == 0 || (count != width && width == typist->n_columns)) {
        names = column_names(scratch, typist);
        count = typist->n_columns;
    }
    if (count != width)
        return err_new(ERR_INVALID, "a row has %zu cells and no names; name its columns, or give these %zu: %s", width,
                       count, text_join(scratch, names));
    AUTO(sheet) sheet = sheet_of_names("the training data", names, count);
    return typist_match(typist, sheet, places);
}

static struct err *check_category(const struct typist *typist, size_t index)
{
    const struct typist_column *column = &typist->columns[index];
    AUTO_BUF spelling = { 0 };
    const char *key = cell_key(typist->sheet->row.cells[index], typist->sheet->decimal, &spelling);
    if (!key || json_object_get(column->known, key))
        return NULL;
    AUTO(arena) scratch = arena_new();
    const char *values[VALUES_NAMED_MAX + 1] = { 0 };
    size_t count = json_array_size(column->values);
    for (size_t i = 0; i < MIN(count, VALUES_NAMED_MAX); i++)
        values[i] = json_string_value(json_array_get(column->values, i));
    return sheet_refuse(typist->sheet, index,
                        "is not a category of the training data; send one of %s%s, or none, or set allow_unknown",
                        text_join(scratch, values), count > VALUES_NAMED_MAX ? ", ..." : "");
}

struct err *typist_write(struct typist *typist, const struct typed_row *row, void *const *buffers, int64_t index)
{
    typist->sheet->row = (struct record){ .cells = row->cells, .count = typist->n_columns, .line = row->number };
    typist->sheet->decimal = row->decimal;
    for (size_t i = 0; i < typist->n_columns && !row->allow_unknown; i++)
        TRY(typist->columns[i].known ? check_category(typist, i) : NULL);
    return encoder_write(typist->encoder, buffers, index);
}
