#include "samples/schema.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

enum { SCHEMA_VERSION = 1 };

const char *const field_kind_names[] = { "pixels", "numbers", "ids", NULL };

struct schema *schema_new(const char *format)
{
    struct arena *arena = arena_new();
    struct schema *schema = ARENA_NEW(arena, struct schema, 1);
    *schema = (struct schema){ .arena = arena, .format = arena_strdup(arena, format) };
    return schema;
}

void schema_free(struct schema *schema)
{
    json_decref(schema->class_names);
    json_decref(schema->learnt);
    arena_free(schema->arena);
}

void schema_add_input(struct schema *schema, struct field input)
{
    assert(schema->n_inputs < SCHEMA_INPUTS_MAX);
    input.name = arena_strdup(schema->arena, input.name);
    schema->fields[schema->n_inputs++] = input;
}

void schema_set_label(struct schema *schema, enum field_kind kind, struct shape shape, int64_t classes)
{
    schema->fields[schema->n_inputs] = (struct field){ "labels", kind, shape, classes };
}

static json_t *field_to_json(const struct field *field)
{
    json_t *shape = json_array();
    for (int axis = 0; axis < field->shape.rank; axis++)
        json_array_append_new(shape, json_integer(field->shape.dims[axis]));
    return json_pack("{ss ss so so*}", "name", field->name, "kind", field_kind_names[field->kind], "shape", shape,
                     "ids", field->kind == FIELD_IDS ? json_integer(field->ids) : NULL);
}

char *schema_print(struct arena *arena, const struct schema *schema)
{
    json_t *inputs = json_array();
    for (size_t i = 0; i < schema->n_inputs; i++)
        json_array_append_new(inputs, field_to_json(&schema->fields[i]));
    json_auto_t *json = json_pack("{si ss so so sO* sO*}", "version", SCHEMA_VERSION, "format", schema->format,
                                  "inputs", inputs, "label", field_to_json(schema_label(schema)), "class_names",
                                  schema->class_names, "learnt", schema->learnt);
    return json_print(arena, json);
}

struct err *schema_damaged(const char *part)
{
    return err_new(ERR_INVALID, "the model's record of its data is damaged, in '%s'; copy the model again", part);
}

static bool shape_from_json(const json_t *json, struct shape *shape)
{
    if (!json_is_array(json) || json_array_size(json) >= SHAPE_RANK_MAX)
        return false;
    for (*shape = (struct shape){ 0 }; shape->rank < (int)json_array_size(json); shape->rank++) {
        int64_t length = json_integer_value(json_array_get(json, shape->rank));
        if (length < 1 || length > SCHEMA_VALUES_MAX / shape_count(shape))
            return false;
        shape->dims[shape->rank] = length;
    }
    return true;
}

static bool field_from_json(const json_t *json, struct field *field)
{
    *field = (struct field){ .name = json_member_text(json, "name"), .ids = json_member_int(json, "ids") };
    while (field_kind_names[field->kind] && !text_equal(field_kind_names[field->kind], json_member_text(json, "kind")))
        field->kind++;
    return field->name && field_kind_names[field->kind] && field->ids >= (field->kind == FIELD_IDS) &&
           field->ids <= SCHEMA_IDS_MAX && shape_from_json(json_object_get(json, "shape"), &field->shape);
}

static struct err *read_fields(const json_t *json, struct schema *schema)
{
    const json_t *inputs = json_object_get(json, "inputs");
    struct field field;
    for (size_t i = 0; i < MAX(json_array_size(inputs), 1); i++) {
        if (i == SCHEMA_INPUTS_MAX || !field_from_json(json_array_get(inputs, i), &field) || field.shape.rank == 0)
            return schema_damaged("inputs");
        schema_add_input(schema, field);
    }
    if (!field_from_json(json_object_get(json, "label"), &field) || field.kind == FIELD_PIXELS)
        return schema_damaged("label");
    schema_set_label(schema, field.kind, field.shape, field.ids);
    return NULL;
}

static bool names_every_class(const struct schema *schema)
{
    for (int64_t id = 0; id < schema_label(schema)->ids; id++)
        if (text_empty(json_string_value(json_array_get(schema->class_names, id))))
            return false;
    return (int64_t)json_array_size(schema->class_names) == schema_label(schema)->ids;
}

struct err *schema_parse(const char *text, struct schema **out)
{
    json_auto_t *json = NULL;
    TRY(err_wrap(json_parse(text, strlen(text), &json), "the model's record of its data"));
    if (json_member_int(json, "version") > SCHEMA_VERSION)
        return err_new(ERR_INVALID, "the model was saved by a newer ffdl-learner; use that one");
    if (!json_member_text(json, "format"))
        return schema_damaged("format");
    AUTO(schema) schema = schema_new(json_member_text(json, "format"));
    TRY(read_fields(json, schema));
    schema->class_names = json_incref(json_object_get(json, "class_names"));
    schema->learnt = json_incref(json_object_get(json, "learnt"));
    if (schema->class_names && !names_every_class(schema))
        return schema_damaged("class_names");
    *out = TAKE(schema);
    return NULL;
}

const char *schema_class_name(struct arena *arena, const struct schema *schema, int64_t id)
{
    const char *name = json_string_value(json_array_get(schema->class_names, id));
    return name ? name : arena_printf(arena, "%" PRId64, id);
}

char *schema_inputs_text(struct arena *arena, const struct schema *schema)
{
    if (schema->n_inputs == 1)
        return shape_text(arena, &schema->fields[0].shape);
    AUTO_BUF text = { 0 };
    for (size_t i = 0; i < schema->n_inputs; i++)
        buf_printf(&text, "%s%s %s", i > 0 ? ", " : "", schema->fields[i].name,
                   shape_text(arena, &schema->fields[i].shape));
    return arena_strdup(arena, buf_text(&text));
}

enum dtype field_dtype(const struct field *field)
{
    static const enum dtype types[] = {
        [FIELD_PIXELS] = DTYPE_U8, [FIELD_NUMBERS] = DTYPE_F32, [FIELD_IDS] = DTYPE_I32
    };
    return types[field->kind];
}

int64_t field_bytes(const struct field *field)
{
    return (int64_t)tensor_bytes(&(struct tensor){ .type = field_dtype(field), .shape = field->shape });
}
