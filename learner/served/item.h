/* A tree of JSON's kinds of values, in one array: a list or a map is followed by all that it holds. A request's numbers
 * so cost 16 bytes each and no allocation, and are used where they lie. */
#pragma once

#include "base/err.h"
#include "graph/tensor.h"

enum { ITEM_DEPTH_MAX = 32 };

enum item_kind {
    ITEM_NULL,
    ITEM_BOOL,
    ITEM_NUMBER,
    ITEM_TEXT,  /* UTF-8, with a NUL after it */
    ITEM_BYTES, /* anything, with nothing after it */
    ITEM_LIST,
    ITEM_MAP,  /* holds a text and a value in turn */
    ITEM_GRID, /* the only member of a list, in place of nested lists of small numbers: a shape, and a byte for each */
};

struct item {
    enum item_kind kind;
    uint32_t size; /* in bytes or members */
    union {
        double number; /* 0 or 1 for a bool */
        const char *text;
        size_t span; /* of the last three kinds: the items that it takes, itself included */
    };
};

enum {
    ITEM_GRID_HEAD = 1 + (sizeof(struct shape) + sizeof(struct item) - 1) / sizeof(struct item)
}; /* before its bytes */

/* The one after it and all that it holds. */
static inline struct item *item_next(const struct item *item)
{
    return (struct item *)item + (item->kind >= ITEM_LIST ? item->span : 1);
}

static inline bool item_is(const struct item *item, enum item_kind kind)
{
    return item && item->kind == kind;
}

static inline bool item_is_string(const struct item *item)
{
    return item->kind == ITEM_TEXT || item->kind == ITEM_BYTES;
}

#define ITEM_FOREACH(member, list) \
    for (struct item * (member) = (struct item *)(list) + 1; (member) < item_next(list); (member) = item_next(member))
/* The value of each key is the item after it. */
#define ITEM_FOREACH_KEY(key, map) \
    for (struct item * (key) = (struct item *)(map) + 1; (key) < item_next(map); (key) = item_next((key) + 1))

/* NULL if the member is absent or null, or if `map` is not one. */
struct item *item_get(const struct item *map, const char *key);
/* The same, but ERR_INVALID if it is of another kind. */
MUST_USE struct err *item_find(const struct item *map, const char *key, enum item_kind kind, struct item **member);
/* ERR_INVALID also if it is absent. */
MUST_USE struct err *item_require(const struct item *map, const char *key, enum item_kind kind, struct item **member);
/* "a number", "a list". */
const char *item_kind_name(enum item_kind kind);

/* JSON has no bytes, and so sends them as text. They live in `arena`. */
MUST_USE struct err *item_decode_base64(struct arena *arena, const struct item *text, struct item *bytes);

/* Finds the shape of nested lists, or of a lone value, and moves their values together, which spoils all that is within
 * `item`. ERR_INVALID if they are ragged, or hold a map. */
MUST_USE struct err *item_flatten(struct item *item, struct shape *shape, const struct item **values);
