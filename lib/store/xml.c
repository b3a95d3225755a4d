#include "store/xml.h"

#include <ctype.h>
#include <expat.h>
#include <limits.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

enum { DEPTH_MAX = 16, ELEMENTS_MAX = 200000 };

struct reader {
    XML_Parser parser;
    struct arena *arena;
    struct xml *open[DEPTH_MAX];
    struct xml **link; /* where the next element is attached */
    size_t depth, elements;
    struct buf text;
    const char *refusal;
};

static void refuse(struct reader *reader, const char *why)
{
    reader->refusal = why;
    XML_StopParser(reader->parser, XML_FALSE);
}

static void on_start(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    struct reader *reader = context;
    if (reader->depth == DEPTH_MAX || ++reader->elements > ELEMENTS_MAX) {
        refuse(reader, "it is too deep or too large");
        return;
    }
    const char *colon = strchr(name, ':');
    struct xml *element = ARENA_NEW(reader->arena, struct xml, 1);
    *element = (struct xml){ .name = arena_strdup(reader->arena, colon ? colon + 1 : name), .text = "" };
    reader->open[reader->depth++] = *reader->link = element;
    reader->link = &element->first_child;
    buf_truncate(&reader->text, 0);
}

static void on_end(void *context, const char *name)
{
    (void)name;
    struct reader *reader = context;
    if (reader->refusal)
        return; /* expat still ends an empty element whose start was refused */
    struct xml *element = reader->open[--reader->depth];
    if (!element->first_child)
        element->text = arena_strdup(reader->arena, buf_text(&reader->text));
    reader->link = &element->next_sibling;
}

static void on_text(void *context, const char *text, int length)
{
    struct reader *reader = context;
    buf_append(&reader->text, text, length);
}

/* Entities could make a small reply enormous. */
static void on_doctype(void *context, const char *name, const char *system_id, const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    refuse(context, "it has a document type");
}

struct err *xml_parse(struct arena *arena, const char *bytes, size_t count, const struct xml **root)
{
    /* S3 sends blanks to keep a slow reply alive, even ahead of the declaration, where XML allows none. */
    for (; count && isspace((unsigned char)*bytes); count--)
        bytes++;
    struct xml *first = NULL;
    struct reader reader = { .parser = memory_check(XML_ParserCreate(NULL)), .arena = arena, .link = &first };
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
    if (XML_Parse(reader.parser, bytes, (int)MIN(count, INT_MAX), XML_TRUE) != XML_STATUS_OK && !reader.refusal)
        reader.refusal = XML_ErrorString(XML_GetErrorCode(reader.parser));
    XML_ParserFree(reader.parser);
    buf_release(&reader.text);
    *root = first;
    return reader.refusal ? err_new(ERR_INVALID, "bad XML: %s", reader.refusal) : NULL;
}

const char *xml_text(const struct xml *parent, const char *name)
{
    for (const struct xml *child = parent ? parent->first_child : NULL; child; child = child->next_sibling)
        if (text_equal(child->name, name))
            return child->text;
    return NULL;
}
