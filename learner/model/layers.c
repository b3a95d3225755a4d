#include "model/layers.h"

#include <string.h>

#include "base/text.h"
#include "model/choice.h"
#include "ops/add.h"

struct reader {
    struct arena *arena;
    struct model *model;
    const struct form **forms; /* the catalog's layers, and the blocks */
    const char *suffix;        /* of names inside `repeat`, such as ".2" */
    struct origin last;        /* what the next layer reads, unless it names another */
};

/* Blocks have forms only so that they are suggested and misspelt like layers. */
static const struct form form_repeat = { .name = "repeat", .example = "repeat: {times: 2, layers: [dense: 8, relu]}" };
static const struct form form_residual = { .name = "residual", .example = "residual: [layer_norm, dense: 8]" };

static struct err *read_list(struct reader *reader, const struct yml *list);

/* The latest layer of that name, so that inside `repeat` a name means this round's. Else an input of the data. */
static struct err *read_origin(const struct reader *reader, const struct yml *node, struct origin *origin)
{
    if (!node)
        return NULL;
    *origin = (struct origin){ .layer = ORIGIN_DATA, .source = node };
    TRY(yml_text(node, &origin->name));
    for (size_t i = 0; i < reader->model->n_layers; i++) {
        const struct choice *layer = &reader->model->layers[i];
        if (text_equal(layer->name, origin->name) || text_equal(layer->written_name, origin->name))
            origin->layer = (int)i;
    }
    return NULL;
}

static struct err *read_others(const struct reader *reader, const struct yml *node, struct choice *layer)
{
    bool several = node->kind == YML_LIST;
    layer->n_others = several ? node->count : 1;
    if (layer->n_others == 0 || layer->n_others > MODEL_JOINED_MAX)
        return yml_refuse(node, "has %zu names; list from 1 to %d", layer->n_others, MODEL_JOINED_MAX);
    layer->others = ARENA_NEW(reader->arena, struct origin, layer->n_others);
    for (size_t i = 0; i < layer->n_others; i++)
        TRY(read_origin(reader, several ? node->items[i] : node, &layer->others[i]));
    return NULL;
}

static const char *name_of(const struct reader *reader, const struct choice *layer)
{
    if (layer->written_name)
        return arena_printf(reader->arena, "%s%s", layer->written_name, reader->suffix);
    int number = 1;
    for (size_t i = 0; i < reader->model->n_layers; i++)
        number += reader->model->layers[i].form == layer->form;
    return arena_printf(reader->arena, "%s%d", layer->form->name, number);
}

static struct err *append(struct reader *reader, struct choice *layer)
{
    struct model *model = reader->model;
    if (model->n_layers == MODEL_LAYERS_MAX)
        return yml_refuse(layer->source, "is past the limit of %d layers, with blocks unrolled", MODEL_LAYERS_MAX);
    layer->name = name_of(reader, layer);
    for (size_t i = 0; i < model->n_layers; i++)
        if (text_equal(model->layers[i].name, layer->name))
            return yml_refuse(layer->source, "the layer on line %d is also called '%s'; give one of them another name",
                              model->layers[i].source->line, layer->name);
    reader->last = (struct origin){ .layer = (int)model->n_layers };
    *ARENA_PUSH(reader->arena, model->layers, model->n_layers) = *layer;
    return NULL;
}

static struct err *read_layer(struct reader *reader, const struct yml *given, struct choice *layer)
{
    TRY(choice_read_settings(given, true, layer));
    layer->input = reader->last;
    TRY(read_origin(reader, yml_get(given, "input"), &layer->input));
    if (layer->form->settings[0].names)
        TRY(read_others(reader, choice_setting(given, layer->form, 0), layer));
    return append(reader, layer);
}

/* Checks a block's keys, among which must be `layers`, and follows its `input`. */
static struct err *open_block(struct reader *reader, const struct yml *given, const struct choice *block,
                              const char *const *keys)
{
    if (!given || given->kind != YML_MAP)
        return yml_refuse(block->source, "needs its settings; write, for example, `%s`", block->form->example);
    TRY(yml_check_keys(given, keys));
    TRY(yml_refuse_blanks(given));
    TRY(read_origin(reader, yml_get(given, "input"), &reader->last));
    return yml_require(given, "layers", "[dense: 8, relu]", &(const struct yml *){ NULL });
}

static struct err *read_repeat(struct reader *reader, const struct yml *given, const struct choice *block)
{
    const struct yml *count;
    int64_t times = 0;
    TRY(open_block(reader, given, block, WORDS("times", "layers", "input")));
    TRY(yml_require(given, "times", "2", &count));
    TRY(yml_int(count, 1, MODEL_LAYERS_MAX, &times));
    const char *outer = reader->suffix;
    for (int round = 1; round <= times; round++) {
        reader->suffix = arena_printf(reader->arena, "%s.%d", outer, round);
        TRY(read_list(reader, yml_get(given, "layers")));
    }
    reader->suffix = outer;
    return NULL;
}

/* The skip comes first, so that it is ready when the last of the layers ends, and the sum can fuse with that. */
static struct err *read_residual(struct reader *reader, const struct yml *given, const struct choice *block)
{
    const struct yml *skip = yml_get(given, "skip");
    bool bare = given && given->kind == YML_LIST;
    if (!bare)
        TRY(open_block(reader, given, block, WORDS("layers", "skip", "name", "input")));
    struct origin start = reader->last;
    if (skip)
        TRY(read_list(reader, skip));

    struct choice sum = choice_default(&layer_add.form, block->source);
    *ARENA_PUSH(reader->arena, sum.others, sum.n_others) = reader->last;
    reader->last = start;
    TRY(read_list(reader, bare ? given : yml_get(given, "layers")));
    sum.input = reader->last;
    TRY(choice_read_name(yml_get(given, "name"), &sum.written_name));
    return append(reader, &sum);
}

static struct err *read_list(struct reader *reader, const struct yml *list)
{
    TRY(yml_expect(list, YML_LIST));
    if (list->count == 0)
        return yml_refuse(list, "has 0 layers; list from 1 to %d", MODEL_LAYERS_MAX);
    for (size_t i = 0; i < list->count; i++) {
        struct choice choice;
        const struct yml *given;
        TRY(choice_read_form(list->items[i], reader->forms, true, &choice, &given));
        if (choice.form == &form_repeat)
            TRY(read_repeat(reader, given, &choice));
        else if (choice.form == &form_residual)
            TRY(read_residual(reader, given, &choice));
        else
            TRY(read_layer(reader, given, &choice));
    }
    return NULL;
}

struct err *layers_read(struct arena *arena, const struct yml *list, struct model *model)
{
    struct reader reader = { arena, model, .suffix = "", .last = { .layer = ORIGIN_DATA } };
    size_t n_forms = 0;
    for (const struct form *const *form = catalog_layers; *form; form++)
        *ARENA_PUSH(arena, reader.forms, n_forms) = *form;
    *ARENA_PUSH(arena, reader.forms, n_forms) = &form_repeat;
    *ARENA_PUSH(arena, reader.forms, n_forms) = &form_residual;
    *ARENA_PUSH(arena, reader.forms, n_forms) = NULL;
    return read_list(&reader, list);
}
