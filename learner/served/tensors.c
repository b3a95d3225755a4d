/* A model that learnt from arrays or images takes a tensor for each input; or, if that is one image, PNG or JPEG files.
 */
#include <float.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "images/images.h"
#include "images/picture.h"
#include "served/manner.h"

#define DECODING_BYTES_MAX (128 * MIB)

struct tensors {
    const struct payload *inputs[SCHEMA_INPUTS_MAX]; /* in the schema's order */
    bool files;
};

static struct err *describe(struct served *served)
{
    static const enum datatype types[] = {
        [FIELD_PIXELS] = DATATYPE_UINT8, [FIELD_NUMBERS] = DATATYPE_FP32, [FIELD_IDS] = DATATYPE_INT32
    };
    const struct schema *schema = served->predictor->schema;
    served->takes = images_take_one(schema) ? "image" : "tensors";
    for (const struct field *field = schema->fields; field < schema_label(schema); field++)
        served_add_input(served, field->name, types[field->kind], field->shape);
    return NULL;
}

static struct shape without_ones(const struct shape *shape)
{
    struct shape squeezed = { 0 };
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] != 1)
            squeezed.dims[squeezed.rank++] = shape->dims[axis];
    return squeezed;
}

static bool is_one_sample(const struct shape *shape, const struct field *field)
{
    struct shape given = without_ones(shape), wanted = without_ones(&field->shape);
    return given.rank == 1 ? given.dims[0] == shape_count(&wanted) : shape_equal(&given, &wanted);
}

static struct err *count_samples(const struct payload *input, const struct field *field, int64_t *samples)
{
    struct shape each = input->shape.rank > 0 ? shape_item(&input->shape) : input->shape;
    *samples = shape_count(&input->shape) / shape_count(&field->shape);
    if (is_one_sample(&each, field) || is_one_sample(&input->shape, field))
        return NULL;
    AUTO(arena) scratch = arena_new();
    const char *flat = arena_printf(scratch, " or [N, %" PRId64 "]", shape_count(&field->shape));
    return err_new(ERR_INVALID, "the input '%s' has the shape %s; for N samples, give it [N, %s%s", field->name,
                   payload_shape_text(scratch, &input->shape), payload_shape_text(scratch, &field->shape) + 1,
                   field->shape.rank > 1 ? flat : "");
}

static struct err *place_input(const struct served *served, const struct payload *input, struct tensors *tensors)
{
    size_t at = 0;
    while (at < served->n_inputs &&
           !(input->name ? text_equal(input->name, served->inputs[at].name) : served->n_inputs == 1))
        at++;
    if (at < served->n_inputs && tensors->inputs[at])
        return err_new(ERR_INVALID, "the input '%s' is given twice", served->inputs[at].name);
    if (at < served->n_inputs) {
        tensors->inputs[at] = input;
        return NULL;
    }
    AUTO(arena) scratch = arena_new();
    const char *names = served_names(scratch, served->inputs, served->n_inputs);
    if (!input->name)
        return err_new(ERR_INVALID, "the model has the inputs %s; send each by name, as in jsonData", names);
    return err_new(ERR_INVALID, "the model has no input '%.64s'; it takes %s", input->name, names);
}

static struct err *accept_tensors(const struct served *served, struct question *question)
{
    const struct schema *schema = served->predictor->schema;
    struct tensors *tensors = question->state = ARENA_NEW(question->arena, struct tensors, 1);
    for (size_t i = 0; i < question->n_inputs; i++)
        TRY(place_input(served, &question->inputs[i], tensors));
    for (size_t i = 0; i < schema->n_inputs; i++) {
        const struct payload *input = tensors->inputs[i];
        const struct field *field = &schema->fields[i];
        if (!input)
            return err_new(ERR_INVALID, "the input '%s' is missing", field->name);
        tensors->files = input->items && item_is_string(input->items);
        if (tensors->files && !images_take_one(schema))
            return err_new(ERR_INVALID, "the input '%s' takes numbers, not a string or a file", field->name);
        int64_t samples = shape_count(&input->shape);
        TRY(tensors->files ? NULL : count_samples(input, field, &samples));
        if (i > 0 && samples != question->samples)
            return err_new(ERR_INVALID, "the input '%s' has %" PRId64 " samples, but '%s' has %" PRId64, field->name,
                           samples, schema->fields[0].name, question->samples);
        question->samples = question->steps = samples;
    }
    return NULL;
}

static struct err *read_file(struct item file, const struct shape *shape, uint8_t *to)
{
    AUTO(arena) scratch = arena_new();
    if (!item_is_string(&file))
        return err_new(ERR_INVALID, "it is %s, and not a file as the first is", item_kind_name(file.kind));
    TRY(file.kind == ITEM_TEXT ? item_decode_base64(scratch, &file, &file) : NULL);
    return picture_read(file.text, file.size, shape, DECODING_BYTES_MAX, to);
}

/* These give how many values were good. */
static int64_t read_numbers(const struct payload *input, int64_t first, int64_t count, float *to)
{
    for (int64_t i = 0; i < count; i++) {
        double number = payload_number(input, first + i);
        if (!(fabs(number) <= FLT_MAX))
            return i;
        to[i] = (float)number;
    }
    return count;
}

static bool is_whole_below(double number, int32_t limit)
{
    return number >= 0 && number < limit && number == (int32_t)number;
}

static int64_t read_pixels(const struct payload *input, int64_t first, int64_t count, uint8_t *restrict to)
{
    if (!input->items && input->type == DATATYPE_UINT8) {
        memcpy(to, (const uint8_t *)input->raw + first, count);
        return count;
    }
    for (int64_t i = 0; i < count; i++) {
        double number = payload_number(input, first + i);
        if (!is_whole_below(number, UINT8_MAX + 1))
            return i;
        to[i] = (uint8_t)number;
    }
    return count;
}

static int64_t read_ids(const struct payload *input, int64_t first, int64_t count, int64_t ids, int32_t *to)
{
    for (int64_t i = 0; i < count; i++) {
        double number = payload_number(input, first + i);
        if (!is_whole_below(number, (int32_t)ids))
            return i;
        to[i] = (int32_t)number;
    }
    return count;
}

static struct err *refuse_value(const struct payload *input, const struct field *field, int64_t index)
{
    AUTO(arena) scratch = arena_new();
    const char *value = input->items && input->items[index].kind != ITEM_NUMBER
                            ? item_kind_name(input->items[index].kind)
                            : arena_printf(scratch, "%.7g", payload_number(input, index));
    if (field->kind == FIELD_NUMBERS)
        return err_new(ERR_INVALID, "it holds %s, but must be numbers that a 32-bit float can hold", value);
    return err_new(ERR_INVALID, "it holds %s, but %s must be whole numbers from 0 to %" PRId64, value,
                   field_kind_names[field->kind], field->kind == FIELD_PIXELS ? UINT8_MAX : field->ids - 1);
}

static struct err *read_sample(const struct payload *input, const struct field *field, int64_t sample, void *to)
{
    int64_t count = shape_count(&field->shape), first = sample * count;
    int64_t good = field->kind == FIELD_PIXELS ? read_pixels(input, first, count, to)
                   : field->kind == FIELD_IDS  ? read_ids(input, first, count, field->ids, to)
                                               : read_numbers(input, first, count, to);
    return good == count ? NULL : refuse_value(input, field, first + good);
}

static struct err *ask(const struct served *served, struct question *question, int64_t step, int64_t index)
{
    const struct tensors *tensors = question->state;
    for (size_t i = 0; i < served->n_inputs; i++) {
        const struct field *field = &served->predictor->schema->fields[i];
        void *to = predictor_input(served->predictor, i, index);
        struct err *err = tensors->files ? read_file(tensors->inputs[i]->items[step], &field->shape, to)
                                         : read_sample(tensors->inputs[i], field, step, to);
        TRY(err_wrap(err_as(ERR_INVALID, err), "sample %" PRId64 " of '%s'", step + 1, field->name));
    }
    return NULL;
}

const struct manner manner_tensors = { describe, accept_tensors, ask, NULL };
