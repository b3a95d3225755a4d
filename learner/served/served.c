#include <inttypes.h>

#include "base/text.h"
#include "corpus/corpus.h"
#include "served/manner.h"
#include "table/table.h"
#include "table/typist.h"

enum { ANSWER_BYTES_A_VALUE = 48 }; /* as the model gives it, as a probability, and twice as text */

static const struct manner *manner_of(const struct schema *schema)
{
    if (text_equal(schema->format, format_csv.name))
        return &manner_rows;
    return text_equal(schema->format, format_text.name) ? &manner_prompts : &manner_tensors;
}

struct err *served_new(struct predictor *predictor, int64_t steps_max, struct served **out)
{
    struct arena *arena = arena_new();
    AUTO(served) served = ARENA_NEW(arena, struct served, 1);
    *served = (struct served){ arena, predictor, manner_of(predictor->schema), .steps_max = steps_max };
    if (!served->manner->hear)
        served->steps_max = MIN(steps_max, MAX(SERVED_VALUES_MAX / shape_count(&predictor->output), 1));
    TRY(served->manner->describe(served));
    outputs_describe(served);
    *out = TAKE(served);
    return NULL;
}

void served_free(struct served *served)
{
    typist_cleanup(&served->typist);
    arena_free(served->arena);
}

struct served_tensor *served_add_input(struct served *served, const char *name, enum datatype type, struct shape shape)
{
    struct served_tensor *input = ARENA_PUSH(served->arena, served->inputs, served->n_inputs);
    *input = (struct served_tensor){ name, type, .shape = shape };
    return input;
}

const char *served_names(struct arena *arena, const struct served_tensor *tensors, size_t count)
{
    const char **names = ARENA_NEW(arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        names[i] = tensors[i].name;
    return text_join(arena, names);
}

struct err *served_check_steps(const struct served *served, int64_t steps)
{
    if (steps <= served->steps_max)
        return NULL;
    return err_new(ERR_INVALID, "the request is for more than the limit of %" PRId64 " %s; split it", served->steps_max,
                   served->manner->hear ? "characters" : "samples");
}

struct err *served_accept(const struct served *served, struct question *question)
{
    if (question->n_inputs == 0)
        return err_new(ERR_INVALID, "the request has no input; the model takes %s",
                       served_names(question->arena, served->inputs, served->n_inputs));
    TRY(served->manner->accept(served, question));
    TRY(served_check_steps(served, question->steps));
    for (const struct payload *input = question->inputs; input < question->inputs + question->n_inputs; input++)
        if (item_is(input->items, ITEM_BYTES))
            question->bytes += shape_count(&input->shape) * (int64_t)sizeof *input->items;
    if (served->manner->hear)
        return NULL;
    int64_t values = question->samples * shape_count(&served->predictor->output);
    question->outputs = ARENA_NEW(question->arena, float, values);
    question->bytes += values * ANSWER_BYTES_A_VALUE;
    return NULL;
}

struct err *served_find_output(const struct served *served, const char *name, const struct served_tensor **output)
{
    for (*output = served->outputs; *output < served->outputs + served->n_outputs; ++*output)
        if (text_equal((*output)->name, name))
            return NULL;
    AUTO(arena) scratch = arena_new();
    return err_new(ERR_INVALID, "the model has no output '%.64s'; it gives %s", name,
                   served_names(scratch, served->outputs, served->n_outputs));
}

struct payload served_answer(const struct served *served, const struct question *question,
                             const struct served_tensor *output)
{
    struct payload payload = { output->name, shape_stack(question->samples, &output->shape), .type = output->type };
    output->make(served, question, &payload);
    return payload;
}
