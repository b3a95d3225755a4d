#include "served/item.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

struct item *item_get(const struct item *map, const char *key)
{
    if (!item_is(map, ITEM_MAP))
        return NULL;
    ITEM_FOREACH_KEY (name, map)
        if (strcmp(name->text, key) == 0)
            return name[1].kind == ITEM_NULL ? NULL : name + 1;
    return NULL;
}

const char *item_kind_name(enum item_kind kind)
{
    static const char *const names[] = { "null",  "true or false", "a number",  "a string",
                                         "bytes", "a list",        "an object", "a number" };
    return names[kind];
}

struct err *item_find(const struct item *map, const char *key, enum item_kind kind, struct item **member)
{
    *member = item_get(map, key);
    if (!*member || (*member)->kind == kind)
        return NULL;
    return err_new(ERR_INVALID, "`%s` must be %s, not %s", key, item_kind_name(kind), item_kind_name((*member)->kind));
}

struct err *item_require(const struct item *map, const char *key, enum item_kind kind, struct item **member)
{
    TRY(item_find(map, key, kind, member));
    return *member ? NULL : err_new(ERR_INVALID, "`%s` is missing; give it as %s", key, item_kind_name(kind));
}

struct err *item_decode_base64(struct arena *arena, const struct item *text, struct item *bytes)
{
    char *decoded = arena_alloc(arena, text->size + 1, 1);
    size_t count;
    if (sodium_base642bin((uint8_t *)decoded, text->size, text->text, text->size, "\r\n", &count, NULL,
                          sodium_base64_VARIANT_ORIGINAL) != 0)
        return err_new(ERR_INVALID, "it is not a file in base64");
    *bytes = (struct item){ ITEM_BYTES, (uint32_t)count, .text = decoded };
    return NULL;
}

static struct err *refuse_member(const struct item *member, int64_t length)
{
    if (member->kind == ITEM_LIST && length >= 0)
        return err_new(ERR_INVALID, "the lists are ragged: one has %u members where the first has %" PRId64,
                       member->size, length);
    return err_new(ERR_INVALID, "there is %s where %s is due; give plain values, all at one depth",
                   item_kind_name(member->kind), length >= 0 ? "a list" : "a value");
}

/* Moves the values of *from to *to, and advances both. */
static struct err *gather(struct item **from, struct item **to, const struct shape *shape, int axis)
{
    const struct item list = *(*from)++;
    if (list.kind != ITEM_LIST || list.size != shape->dims[axis])
        return refuse_member(&list, shape->dims[axis]);
    if (axis + 1 < shape->rank) {
        for (uint32_t i = 0; i < list.size; i++)
            TRY(gather(from, to, shape, axis + 1));
        return NULL;
    }
    for (const struct item *value = *from; value < *from + list.size; value++)
        if (value->kind >= ITEM_LIST)
            return refuse_member(value, -1);
    if (*to != *from)
        memmove(*to, *from, list.size * sizeof list);
    *from += list.size;
    *to += list.size;
    return NULL;
}

struct err *item_flatten(struct item *item, struct shape *shape, const struct item **values)
{
    struct item *first = item;
    for (*shape = (struct shape){ 0 }; first->kind == ITEM_LIST; first++) {
        if (first->size == 0)
            return err_new(ERR_INVALID, "a list is empty; send at least one sample");
        if (shape->rank == SHAPE_RANK_MAX)
            return err_new(ERR_INVALID, "the lists are nested more than %d deep", SHAPE_RANK_MAX);
        shape->dims[shape->rank++] = first->size;
    }
    *values = first;
    if (shape->rank == 0)
        return first->kind == ITEM_MAP ? refuse_member(first, -1) : NULL;
    return gather(&item, &first, shape, 0);
}
