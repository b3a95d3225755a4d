/* YAML, and so JSON, as a tree whose nodes know where they came from, so that every refusal can name the file, the
 * line and the field. A scalar stays the text that was written: the reader's schema decides its type, so `1.10` is
 * not 1.1 and `1e-5` is a number. UTF-8 and UTF-16 with a byte-order mark, CRLF, aliases and `<<` all work. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

enum {
    YML_BYTES_MAX = 1 << 20,
    YML_DEPTH_MAX = 32,
    YML_NODES_MAX = 20000, /* with each alias counted as a copy */
};

enum yml_kind { YML_NULL, YML_SCALAR, YML_LIST, YML_MAP };

struct yml {
    enum yml_kind kind;
    const char *file;
    int line;                 /* from 1; in a map, the key's */
    const struct yml *parent; /* NULL for the root */
    const char *key;          /* NULL unless the parent is a map */
    const char *text;         /* of a scalar: valid UTF-8 with no NUL */
    bool quoted;              /* that text was in quotes, a block or tagged, and so is meant as text */
    struct yml **items;       /* of a list or map, in the file's order, a repeated key included */
    size_t count;
};

/* Reads the first document. `file` is its name in messages. An empty one gives a YML_NULL root. */
MUST_USE struct err *yml_parse(struct arena *arena, const char *file, const char *text, size_t length,
                               const struct yml **root);
MUST_USE struct err *yml_load(struct arena *arena, const char *path, const struct yml **root);

/* The last value of `key`. NULL if it has none or a null one, or if `map` is NULL or no map. */
const struct yml *yml_get(const struct yml *map, const char *key);
/* The same, but NULL for an empty text too, which tools write for what is not set. */
const struct yml *yml_given(const struct yml *map, const char *key);

/* "data_stores[0].type", or "" for the root. */
char *yml_path(struct arena *arena, const struct yml *node);
/* "FILE:LINE: data_stores[0].type: MESSAGE", as text and as an ERR_INVALID. */
char *yml_remark(struct arena *arena, const struct yml *node, const char *format, ...) PRINTF(3, 4);
MUST_USE __attribute__((returns_nonnull)) struct err *yml_refuse(const struct yml *node, const char *format, ...)
    PRINTF(2, 3);

/* These accept a NULL node, and then leave `out` as it is, so that it can hold the default. */
MUST_USE struct err *yml_expect(const struct yml *node, enum yml_kind kind);
MUST_USE struct err *yml_text(const struct yml *node, const char **out);
MUST_USE struct err *yml_int(const struct yml *node, int64_t min, int64_t max, int64_t *out);
MUST_USE struct err *yml_number(const struct yml *node, double min, double max, double *out);
MUST_USE struct err *yml_bool(const struct yml *node, bool *out);
/* The place of the node's text among the NULL-terminated `choices`, whatever its case. */
MUST_USE struct err *yml_choice(const struct yml *node, const char *const *choices, int *out);

/* Like yml_get, but a missing or blank value is refused with "add, for example, `key: EXAMPLE`". */
MUST_USE struct err *yml_require(const struct yml *map, const char *key, const char *example, const struct yml **out);
/* What is wrong with the key of `item`, a value in a map: it is not among the NULL-terminated `known`, or it comes
 * again later. A remark that suggests the cure, or NULL. */
const char *yml_key_problem(struct arena *arena, const struct yml *item, const char *const *known);
/* Refuses anything but a map (or NULL) with no such problem. */
MUST_USE struct err *yml_check_keys(const struct yml *map, const char *const *known);
/* Refuses a key with nothing after it, which is more likely a slip than a wish for the default. */
MUST_USE struct err *yml_refuse_blanks(const struct yml *map);
