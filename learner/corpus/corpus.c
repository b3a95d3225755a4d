#include "corpus/corpus.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "samples/lines.h"

enum { CONTEXT_MAX = 1 << 16, ASCII_CODES = 0x80 };

/* Characters are compared as the big-endian numbers of their bytes, which sort as their codes do. */
struct alphabet {
    uint32_t *characters;
    size_t count;
    int32_t ascii_ids[ASCII_CODES]; /* plus one */
};

struct corpus {
    struct reader reader;
    struct lines *lines;
    struct alphabet alphabet;
    int64_t context;
    bool labelled;
    struct line line; /* what is left of it */
    int64_t position; /* of the next character */
    int32_t last_id;  /* of the one before, which ends one window's labels and starts the next window */
};

/* `text` is valid UTF-8. */
static size_t take_character(const char *text, uint32_t *character)
{
    size_t length = 0;
    *character = 0;
    do
        *character = *character << 8 | (uint8_t)text[length++];
    while ((text[length] & 0xc0) == 0x80);
    return length;
}

static size_t lower_bound(const struct alphabet *alphabet, uint32_t character)
{
    size_t low = 0;
    for (size_t high = alphabet->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (alphabet->characters[middle] < character)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* -1 if it has none. */
static int32_t find_id(const struct alphabet *alphabet, uint32_t character)
{
    if (character < ASCII_CODES)
        return alphabet->ascii_ids[character] - 1;
    size_t id = lower_bound(alphabet, character);
    return id < alphabet->count && alphabet->characters[id] == character ? (int32_t)id : -1;
}

/* Ids are right only if characters are added in their order. */
static void add_character(struct arena *arena, struct alphabet *alphabet, uint32_t character)
{
    size_t id = lower_bound(alphabet, character);
    (void)ARENA_PUSH(arena, alphabet->characters, alphabet->count);
    memmove(&alphabet->characters[id + 1], &alphabet->characters[id], (alphabet->count - 1 - id) * sizeof character);
    alphabet->characters[id] = character;
    if (character < ASCII_CODES)
        alphabet->ascii_ids[character] = (int32_t)id + 1;
}

static struct err *load_alphabet(struct arena *arena, const struct schema *schema, struct alphabet *alphabet)
{
    const struct field *tokens = &schema->fields[0], *label = schema_label(schema);
    if (!schema->class_names || schema->n_inputs != 1 || tokens->kind != FIELD_IDS || tokens->ids != label->ids ||
        tokens->shape.rank != 1 || !shape_equal(&tokens->shape, &label->shape))
        return schema_damaged("inputs");
    for (int64_t id = 0; id < label->ids; id++) {
        uint32_t character;
        take_character(schema_class_name(arena, schema, id), &character);
        if (id > 0 && character <= alphabet->characters[id - 1])
            return schema_damaged("class_names");
        add_character(arena, alphabet, character);
    }
    return NULL;
}

static struct err *unknown_character(const char *text, size_t length)
{
    AUTO(arena) scratch = arena_new();
    return err_new(ERR_INVALID, "the character '%s' was not in the text that the model learnt from; remove it",
                   text_printable(scratch, arena_copy(scratch, text, length)));
}

/* Counts the characters. One that `alphabet` lacks is added to it if there is an `arena`, and else refused. */
static struct err *scan(struct lines *lines, struct arena *arena, struct alphabet *alphabet, int64_t *count)
{
    lines_rewind(lines);
    *count = 0;
    for (;;) {
        struct line line;
        TRY(lines_next(lines, &line));
        if (line.length == 0)
            return NULL;
        for (size_t at = 0, length; at < line.length; at += length, ++*count) {
            uint32_t character;
            length = take_character(line.text + at, &character);
            if (find_id(alphabet, character) >= 0)
                continue;
            if (!arena)
                return err_wrap(unknown_character(line.text + at, length), "%s:%" PRId64, lines_path(lines),
                                line.number);
            add_character(arena, alphabet, character);
        }
    }
}

static json_t *character_name(uint32_t character)
{
    char bytes[4];
    size_t start = sizeof bytes;
    for (; character; character >>= 8)
        bytes[--start] = (char)character;
    return json_stringn(bytes + start, sizeof bytes - start);
}

/* The test text's characters count too, since one with no class could not be scored. */
static struct err *learn(const struct opening *opening, struct lines *lines, int64_t *count)
{
    AUTO(arena) scratch = arena_new();
    struct alphabet alphabet = { 0 };
    TRY(scan(lines, scratch, &alphabet, count));
    if (opening->test_path) {
        AUTO(lines) test = NULL;
        TRY(lines_open(opening->test_path, &test));
        TRY(scan(test, scratch, &alphabet, &(int64_t){ 0 }));
    }
    struct schema *schema = opening->schema;
    schema->class_names = json_array();
    for (size_t i = 0; i < alphabet.count; i++)
        json_array_append_new(schema->class_names, character_name(alphabet.characters[i]));
    struct shape window = SHAPE(*(const int64_t *)opening->settings);
    schema_add_input(schema, (struct field){ "tokens", FIELD_IDS, window, (int64_t)alphabet.count });
    schema_set_label(schema, FIELD_IDS, window, (int64_t)alphabet.count);
    return NULL;
}

static struct err *advance(struct corpus *corpus)
{
    struct line *line = &corpus->line;
    if (line->length == 0)
        TRY(lines_next(corpus->lines, line));
    uint32_t character = 0;
    size_t length = line->length > 0 ? take_character(line->text, &character) : 0;
    corpus->last_id = find_id(&corpus->alphabet, character);
    if (corpus->last_id < 0)
        return err_new(ERR_INVALID, "%s changed while it was being read", lines_path(corpus->lines));
    line->text += length;
    line->length -= length;
    corpus->position++;
    return NULL;
}

static void rewind_corpus(struct corpus *corpus)
{
    lines_rewind(corpus->lines);
    corpus->line.length = 0;
    corpus->position = 0;
}

static struct err *read_windows(struct reader *reader, const int32_t *rows, int64_t count, void *const *to)
{
    struct corpus *corpus = (struct corpus *)reader;
    int32_t *tokens = to[0], *labels = corpus->labelled ? to[1] : NULL;
    if (corpus->position > rows[0] * corpus->context + 1)
        rewind_corpus(corpus);
    for (int64_t i = 0; i < count; i++) {
        while (corpus->position <= rows[i] * corpus->context)
            TRY(advance(corpus));
        for (int64_t j = 0; j < corpus->context; j++) {
            *tokens++ = corpus->last_id;
            TRY(advance(corpus));
            if (labels)
                *labels++ = corpus->last_id;
        }
    }
    return NULL;
}

static void close_corpus(struct reader *reader)
{
    lines_cleanup(&((struct corpus *)reader)->lines);
}

static struct err *open_corpus(const struct opening *opening, struct reader **out)
{
    static const struct reader_ops ops = { .read = read_windows, .close = close_corpus };
    AUTO(reader) reader = reader_new(&ops, sizeof(struct corpus));
    struct corpus *corpus = (struct corpus *)reader;
    bool learning = opening->schema->n_inputs == 0;
    int64_t characters;
    TRY(lines_open(opening->sources[0].path, &corpus->lines));
    if (learning)
        TRY(learn(opening, corpus->lines, &characters));
    TRY(load_alphabet(reader->arena, opening->schema, &corpus->alphabet));
    if (!learning)
        TRY(scan(corpus->lines, NULL, &corpus->alphabet, &characters));
    corpus->context = opening->schema->fields[0].shape.dims[0];
    corpus->labelled = opening->labelled;
    reader->rows = (characters - 1) / corpus->context;
    if (reader->rows < 1)
        return err_new(ERR_INVALID,
                       "%s has %" PRId64 " characters, and a sample needs %" PRId64
                       "; give more text, or lower `context`",
                       lines_path(corpus->lines), characters, corpus->context + 1);
    rewind_corpus(corpus);
    *out = TAKE(reader);
    return NULL;
}

struct err *corpus_encode(struct arena *arena, const struct schema *schema, const char *text, int32_t **ids,
                          size_t *count)
{
    if (!text_equal(schema->format, format_text.name))
        return err_new(ERR_INVALID, "this model did not learn from text; give it files of the kind that it did");
    if (!text_is_utf8(text))
        return err_new(ERR_INVALID, "the text is not valid UTF-8");
    struct alphabet alphabet = { 0 };
    TRY(load_alphabet(arena, schema, &alphabet));
    *ids = ARENA_NEW(arena, int32_t, strlen(text));
    for (*count = 0; *text; ++*count) {
        uint32_t character;
        size_t length = take_character(text, &character);
        (*ids)[*count] = find_id(&alphabet, character);
        if ((*ids)[*count] < 0)
            return unknown_character(text, length);
        text += length;
    }
    return NULL;
}

static struct err *read_settings(struct arena *arena, const struct yml *data, const void **settings)
{
    int64_t *context = ARENA_NEW(arena, int64_t, 1);
    *settings = context;
    *context = 64;
    return yml_int(yml_get(data, "context"), 1, CONTEXT_MAX, context);
}

const struct format format_text = {
    .name = "text",
    .keys = { "context" },
    .example = "input.txt",
    .holds_out_tail = true,
    .read_settings = read_settings,
    .open = open_corpus,
};
