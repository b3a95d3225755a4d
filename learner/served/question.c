#include "served/question.h"

#include "base/text.h"

const char *const question_settings[] = { "length", "temperature", "seed", "allow_unknown", NULL };

struct question question_new(struct arena *arena)
{
    return (struct question){ arena, .writing = { .length = WRITING_LENGTH, .temperature = 1 } };
}

struct err *question_add_input(struct question *question, const char *name, struct payload **input)
{
    if (question->n_inputs == QUESTION_INPUTS_MAX)
        return err_new(ERR_INVALID, "the request has more than the limit of %d inputs", QUESTION_INPUTS_MAX);
    *input = ARENA_PUSH(question->arena, question->inputs, question->n_inputs);
    (*input)->name = name;
    return NULL;
}

struct err *question_add_nested(struct question *question, const char *name, struct item *item)
{
    struct payload *input = NULL;
    TRY(question_add_input(question, name, &input));
    return payload_take_nested(input, item);
}

struct err *question_add_string(struct question *question, enum item_kind kind, const char *bytes, size_t count)
{
    struct item *item = ARENA_NEW(question->arena, struct item, 1);
    *item = (struct item){ kind, (uint32_t)count, .text = bytes };
    return question_add_nested(question, NULL, item);
}

static double as_number(const struct item *value)
{
    double number;
    if (value->kind == ITEM_NUMBER || value->kind == ITEM_BOOL)
        return value->number;
    if (value->kind != ITEM_TEXT)
        return NAN;
    if (text_equal(value->text, "true") || text_equal(value->text, "false"))
        return value->text[0] == 't';
    return text_to_double(value->text, &number) ? number : NAN;
}

static struct err *read_whole(const char *name, double number, int64_t max, int64_t *out)
{
    if (!(number >= 0 && number <= (double)max) || number != floor(number))
        return err_new(ERR_INVALID, "`%s` must be a whole number from 0 to %.0f", name, (double)max);
    *out = (int64_t)number;
    return NULL;
}

struct err *question_set(struct question *question, const char *name, const struct item *value)
{
    struct writing *writing = &question->writing;
    double number = as_number(value);
    if (text_equal(name, "length"))
        return read_whole(name, number, INT32_MAX, &writing->length);
    if (text_equal(name, "seed"))
        return read_whole(name, number, MODEL_SEED_MAX, (int64_t *)&writing->seed);
    if (text_equal(name, "temperature")) {
        writing->temperature = number;
        if (!(number >= 0 && number <= WRITING_TEMPERATURE_MAX))
            return err_new(ERR_INVALID, "`temperature` must be a number from 0 to %d", WRITING_TEMPERATURE_MAX);
    }
    if (text_equal(name, "allow_unknown")) {
        question->allow_unknown = number == 1;
        if (number != 0 && number != 1)
            return err_new(ERR_INVALID, "`allow_unknown` must be true or false");
    }
    return NULL;
}

struct err *question_set_all(struct question *question, const struct item *map)
{
    if (!map)
        return NULL;
    ITEM_FOREACH_KEY (key, map)
        TRY(question_set(question, key->text, key + 1));
    return NULL;
}
