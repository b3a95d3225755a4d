/* A model of text takes prompts, and writes on from each in turn. Every character is a step. */
#include <string.h>

#include "base/text.h"
#include "served/manner.h"

#define INPUT "prompt"

enum { PROMPTS_MAX = 256, CHARACTER_BYTES_MAX = 4 };

static struct err *describe(struct served *served)
{
    served->takes = "text";
    served_add_input(served, INPUT, DATATYPE_BYTES, (struct shape){ 0 });
    return NULL;
}

/* The text has room for all that will be added. */
static struct err *start(const struct served *served, struct question *question, int64_t sample, struct writer *writer)
{
    AUTO(arena) scratch = arena_new();
    const struct payload *input = question->inputs;
    struct writing writing = question->writing;
    if (!input->items || !item_is_string(&input->items[sample]))
        return err_new(ERR_INVALID, "this model takes a prompt; send a string");
    TRY(payload_text(scratch, input, sample, &writing.prompt));
    TRY(writer_start(question->arena, served->predictor, &writing, writer));
    size_t size = input->items[sample].size, room = size + writing.length * CHARACTER_BYTES_MAX + 1;
    question->texts[sample] =
        (struct item){ ITEM_TEXT, (uint32_t)size,
                       .text = memcpy(arena_alloc(question->arena, room, 1), writing.prompt, size) };
    question->bytes += (int64_t)room + writer->room * (int64_t)sizeof *writer->window;
    return NULL;
}

static struct err *accept_prompts(const struct served *served, struct question *question)
{
    const struct payload *input = question->inputs;
    if (question->n_inputs > 1 || (input->name && !text_equal(input->name, INPUT)))
        return err_new(ERR_INVALID, "the model has one input, '" INPUT "'; send just that");
    question->samples = shape_count(&input->shape);
    question->steps = question->samples * question->writing.length;
    if (question->samples > PROMPTS_MAX)
        return err_new(ERR_INVALID, "the request has more than the limit of %d prompts; split it", PROMPTS_MAX);
    TRY(served_check_steps(served, question->steps));
    struct writer *writers = question->state = ARENA_NEW(question->arena, struct writer, question->samples);
    question->texts = ARENA_NEW(question->arena, struct item, question->samples);
    for (int64_t i = 0; i < question->samples; i++)
        TRY(start(served, question, i, &writers[i]));
    return NULL;
}

static struct err *ask(const struct served *served, struct question *question, int64_t step, int64_t index)
{
    (void)served;
    writer_ask((struct writer *)question->state + step / question->writing.length, index);
    return NULL;
}

static void hear(struct question *question, const float *outputs)
{
    int64_t sample = question->answered / question->writing.length;
    const char *character = writer_draw((struct writer *)question->state + sample, outputs);
    struct item *text = &question->texts[sample];
    size_t size = strnlen(character, CHARACTER_BYTES_MAX);
    memcpy((char *)text->text + text->size, character, size);
    text->size += size;
}

const struct manner manner_prompts = { describe, accept_prompts, ask, hear };
