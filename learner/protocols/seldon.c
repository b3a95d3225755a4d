#include "protocols/seldon.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

bool seldon_takes_names(const struct request *request)
{
    return request->service->served->typist != NULL;
}

struct err *seldon_expect_names(struct question *question, size_t count)
{
    if (count > QUESTION_INPUTS_MAX)
        return err_new(ERR_INVALID, "the request names more than the limit of %d columns", QUESTION_INPUTS_MAX);
    question->columns = count > 0 ? ARENA_NEW(question->arena, const char *, count) : NULL;
    return NULL;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct item *)a)->text, ((const struct item *)b)->text);
}

/* Objects need not list their members in one order. Gives false unless it is one, of plain values. */
static bool sort_record(struct item *record)
{
    if (record->kind != ITEM_MAP)
        return false;
    ITEM_FOREACH_KEY (key, record)
        if (key[1].kind >= ITEM_LIST)
            return false;
    qsort(record + 1, record->size, 2 * sizeof *record, compare_keys);
    return true;
}

static bool take_record(struct question *question, struct item *record, struct item *cells)
{
    if (!sort_record(record) || record->size != question->n_columns)
        return false;
    const struct item *key = record + 1;
    for (size_t i = 0; i < question->n_columns; i++, key += 2) {
        if (!question->columns[i])
            question->columns[i] = key->text;
        if (!text_equal(key->text, question->columns[i]))
            return false;
        cells[i] = key[1];
    }
    return true;
}

/* The cells move to the start of the list, where they cannot overtake what is still to be read. */
static struct err *take_records(struct question *question, struct item *list)
{
    struct item *cells = list + 1, *record = list + 1;
    struct payload *table;
    TRY(seldon_expect_names(question, record->size));
    question->n_columns = record->size;
    TRY(question_add_input(question, NULL, &table));
    *table = (struct payload){ .shape = SHAPE(list->size, record->size), .items = cells };
    for (uint32_t row = 0; row < list->size; row++) {
        struct item *next = item_next(record);
        if (!take_record(question, record, cells + row * question->n_columns))
            return err_new(ERR_INVALID, "row %u must be an object of plain values, with the first row's names",
                           row + 1);
        record = next;
    }
    return NULL;
}

struct err *seldon_take_json_data(struct question *question, struct item *data)
{
    if (data->kind == ITEM_LIST && data->size > 0 && data[1].kind == ITEM_MAP && data[1].size > 0)
        return take_records(question, data);
    if (data->kind != ITEM_MAP)
        return question_add_nested(question, NULL, data);
    ITEM_FOREACH_KEY (key, data)
        TRY(err_wrap(question_add_nested(question, key->text, key + 1), "the input '%.64s'", key->text));
    return NULL;
}

struct seldon_answer seldon_answer(const struct request *request)
{
    const struct served *served = request->service->served;
    struct seldon_answer answer = {
        .form = request->form,
        .data = served_answer(served, &request->question, served->gist),
        .names = served->gist_names,
        .n_names = served->n_gist_names,
    };
    if (answer.form == (answer.data.type == DATATYPE_BYTES ? SELDON_TENSOR : SELDON_STRING))
        answer.form = SELDON_NDARRAY;
    if (text_equal(served->outputs[0].name, "class"))
        answer.classes = served_answer(served, &request->question, &served->outputs[0]);
    return answer;
}
