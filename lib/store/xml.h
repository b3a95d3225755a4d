/* A store's XML reply as a tree of elements. Attributes and namespaces are dropped. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

struct xml {
    const char *name;
    const char *text; /* exactly as written; "" for an element that holds others */
    struct xml *first_child, *next_sibling;
};

/* ERR_INVALID if it is no whole document, or has a DTD, or is too deep or large. Even then *root is set: to what was
 * read up to there, or NULL. */
MUST_USE struct err *xml_parse(struct arena *arena, const char *bytes, size_t count, const struct xml **root);
/* The text of the first child of this name, or NULL. `parent` may be NULL. */
const char *xml_text(const struct xml *parent, const char *name);
