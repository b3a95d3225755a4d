/* The text so far fills the model's window from its start, and slides through it once it is full. A model of text looks
 * only backwards, so what follows in the window does not matter. */
#include "trained/writer.h"

#include <string.h>

#include "corpus/corpus.h"
#include "graph/random.h"
#include "trained/answer.h"

struct window_of_text {
    int32_t *ids;
    int64_t count, room;
};

static void push(struct window_of_text *window, int32_t id)
{
    if (window->count == window->room)
        memmove(window->ids, window->ids + 1, --window->count * sizeof id);
    window->ids[window->count++] = id;
}

/* With no prompt it begins as after a line's end, or after the first character that it knows. */
static struct err *start(struct arena *arena, const struct schema *schema, const char *prompt,
                         struct window_of_text *window)
{
    int32_t *ids;
    size_t count;
    TRY(corpus_encode(arena, schema, prompt, &ids, &count));
    for (size_t i = 0; i < count; i++)
        push(window, ids[i]);
    if (count == 0) {
        AUTO(err) no_lines = corpus_encode(arena, schema, "\n", &ids, &count);
        push(window, no_lines ? 0 : ids[0]);
    }
    return NULL;
}

struct err *writer_continue(struct predictor *predictor, const struct writing *writing, FILE *out)
{
    AUTO(arena) scratch = arena_new();
    const struct schema *schema = predictor->schema;
    struct window_of_text window = { predictor->inputs[0], 0, shape_count(&schema->fields[0].shape) };
    TRY(start(scratch, schema, writing->prompt, &window));
    int64_t classes = schema_label(schema)->ids, stride = shape_count(&predictor->output) / window.room;
    if (stride < classes)
        return err_new(ERR_INVALID, "this model does not score every character at each place of its window");
    fputs(writing->prompt, out);
    uint64_t key = random_key(writing->seed, "/text");
    for (int64_t i = 0; i < writing->length && !ferror(out); i++) {
        TRY(predictor_run(predictor, 1));
        int64_t id = answer_draw(predictor->outputs + (window.count - 1) * stride, classes, writing->temperature,
                                 (double)(random_at(key, i) >> 11) * 0x1p-53);
        fputs(schema_class_name(scratch, schema, id), out);
        fflush(out);
        push(&window, (int32_t)id);
    }
    return NULL;
}
