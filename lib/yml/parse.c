/* From libyaml's events to the tree. */
#include "yml/yml.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "yml/syntax.h"

struct anchor {
    const char *name;
    const struct yml *node;
};

struct reader {
    struct arena *arena;
    const char *file, *text;
    size_t length;
    yaml_parser_t parser;
    yaml_event_t event; /* the one being read */
    struct anchor *anchors;
    size_t n_anchors, n_nodes;
};

static struct err *advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event)
               ? NULL
               : syntax_refuse(&reader->parser, reader->file, reader->text, reader->length);
}

static struct err *refuse_here(const struct reader *reader, const char *message)
{
    return err_new(ERR_INVALID, "%s:%zu: %s", reader->file, reader->event.start_mark.line + 1, message);
}

static struct err *count_node(struct reader *reader, int depth)
{
    if (depth > YML_DEPTH_MAX)
        return refuse_here(reader, arena_printf(reader->arena, "nested more than %d deep; flatten it", YML_DEPTH_MAX));
    if (++reader->n_nodes > YML_NODES_MAX)
        return refuse_here(reader, arena_printf(reader->arena, "more than %d values; use fewer", YML_NODES_MAX));
    return NULL;
}

static void adopt(struct reader *reader, struct yml *parent, struct yml *child)
{
    child->parent = parent;
    *ARENA_PUSH(reader->arena, parent->items, parent->count) = child;
}

static struct err *copy_node(struct reader *reader, const struct yml *from, int depth, struct yml *to)
{
    TRY(count_node(reader, depth));
    *to = (struct yml){
        .kind = from->kind, .file = from->file, .line = from->line, .text = from->text, .quoted = from->quoted
    };
    for (size_t i = 0; i < from->count; i++) {
        struct yml *item = ARENA_NEW(reader->arena, struct yml, 1);
        TRY(copy_node(reader, from->items[i], depth + 1, item));
        item->key = from->items[i]->key;
        adopt(reader, to, item);
    }
    return NULL;
}

static struct err *read_alias(struct reader *reader, int depth, struct yml *node)
{
    for (size_t i = reader->n_anchors; i-- > 0;)
        if (text_equal(reader->anchors[i].name, (const char *)reader->event.data.alias.anchor))
            return copy_node(reader, reader->anchors[i].node, depth, node);
    return refuse_here(reader, "this alias has no anchor before it; quote a value that starts with *");
}

static struct err *read_scalar(struct reader *reader, struct yml *node)
{
    static const char *const nulls[] = { "", "~", "null", "Null", "NULL" };
    const char *value = (const char *)reader->event.data.scalar.value;
    if (strlen(value) != reader->event.data.scalar.length)
        return refuse_here(reader, "a value holds a NUL character; remove it");
    for (size_t i = 0; i < COUNT(nulls) && reader->event.data.scalar.plain_implicit; i++)
        if (text_equal(value, nulls[i]))
            return NULL;
    node->kind = YML_SCALAR;
    node->text = arena_strdup(reader->arena, value);
    node->quoted = !reader->event.data.scalar.plain_implicit;
    return NULL;
}

/* `<<`: takes the keys that `map` lacks from a map, or from each of a list of maps. */
static struct err *merge(struct reader *reader, struct yml *map, const struct yml *source)
{
    if (source->kind != YML_MAP && source->kind != YML_LIST)
        return err_new(ERR_INVALID, "%s:%d: << takes a map, as in `<<: *defaults`", reader->file, source->line);
    for (size_t i = 0; i < source->count; i++) {
        struct yml *item = source->items[i];
        if (source->kind == YML_LIST) {
            TRY(merge(reader, map, item));
            continue;
        }
        size_t same = 0;
        while (same < map->count && !text_equal(map->items[same]->key, item->key))
            same++;
        if (same == map->count)
            adopt(reader, map, item);
    }
    return NULL;
}

static struct err *read_node(struct reader *reader, int depth, struct yml *node);

static struct err *read_list(struct reader *reader, int depth, struct yml *list)
{
    list->kind = YML_LIST;
    for (;;) {
        TRY(advance(reader));
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return NULL;
        struct yml *item = ARENA_NEW(reader->arena, struct yml, 1);
        TRY(read_node(reader, depth + 1, item));
        adopt(reader, list, item);
    }
}

static struct err *read_map(struct reader *reader, int depth, struct yml *map)
{
    struct yml merged = { .kind = YML_LIST };
    map->kind = YML_MAP;
    for (;;) {
        TRY(advance(reader));
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return merge(reader, map, &merged);
        if (reader->event.type != YAML_SCALAR_EVENT)
            return refuse_here(reader, "a key must be plain text; quote a value that starts with { or [");
        const char *key = arena_strdup(reader->arena, (const char *)reader->event.data.scalar.value);
        int line = (int)reader->event.start_mark.line + 1;
        struct yml *value = ARENA_NEW(reader->arena, struct yml, 1);
        TRY(advance(reader));
        TRY(read_node(reader, depth + 1, value));
        value->key = key;
        value->line = line;
        if (text_equal(key, "<<"))
            *ARENA_PUSH(reader->arena, merged.items, merged.count) = value;
        else
            adopt(reader, map, value);
    }
}

/* Reads the node that the present event starts. */
static struct err *read_node(struct reader *reader, int depth, struct yml *node)
{
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth, node);
    TRY(count_node(reader, depth));
    *node = (struct yml){ .file = reader->file, .line = (int)event->start_mark.line + 1 };
    const char *anchor;
    if (event->type == YAML_SCALAR_EVENT) {
        anchor = arena_strdup(reader->arena, (const char *)event->data.scalar.anchor);
        TRY(read_scalar(reader, node));
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = arena_strdup(reader->arena, (const char *)event->data.sequence_start.anchor);
        TRY(read_list(reader, depth, node));
    } else {
        anchor = arena_strdup(reader->arena, (const char *)event->data.mapping_start.anchor);
        TRY(read_map(reader, depth, node));
    }
    if (anchor)
        *ARENA_PUSH(reader->arena, reader->anchors, reader->n_anchors) = (struct anchor){ anchor, node };
    return NULL;
}

static struct err *read_document(struct reader *reader, struct yml *root)
{
    *root = (struct yml){ .file = reader->file, .line = 1 };
    TRY(advance(reader)); /* the start of the stream */
    TRY(advance(reader));
    if (reader->event.type != YAML_DOCUMENT_START_EVENT)
        return NULL;
    TRY(advance(reader));
    TRY(read_node(reader, 1, root));
    /* A line indented less than the first one ends the root early, and shows only as the next document's error. */
    TRY(advance(reader));
    return reader->event.data.document_end.implicit ? advance(reader) : NULL;
}

struct err *yml_parse(struct arena *arena, const char *file, const char *text, size_t length, const struct yml **root)
{
    if (length > YML_BYTES_MAX)
        return err_new(ERR_INVALID, "%s: larger than the limit of %s; is it the right file?", file,
                       text_from_bytes(arena, YML_BYTES_MAX));
    text = syntax_join_surrogates(arena, text, &length);
    struct reader reader = { .arena = arena, .file = arena_strdup(arena, file), .text = text, .length = length };
    memory_check(yaml_parser_initialize(&reader.parser) ? &reader : NULL);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, length);
    struct yml *node = ARENA_NEW(arena, struct yml, 1);
    struct err *err = read_document(&reader, node);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    *root = node;
    return err;
}

struct err *yml_load(struct arena *arena, const char *path, const struct yml **root)
{
    AUTO_BUF text = { 0 };
    TRY(err_as(ERR_INVALID, file_read(path, YML_BYTES_MAX, &text)));
    return yml_parse(arena, path, buf_text(&text), text.length, root);
}
