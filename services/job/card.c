#include "job/card.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

static const char *skip_punctuation(const char *text)
{
    while (*text && isascii(*text) && !isalnum(*text))
        text++;
    return text;
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (text[length] && skip_punctuation(text + length) == text + length)
        length++;
    return length;
}

/* What follows `word` in `type`, or NULL if that starts otherwise. */
static const char *after_word(const char *type, const char *word, size_t length)
{
    return strncasecmp(type, word, length) == 0 ? skip_punctuation(type + length) : NULL;
}

static bool is_made_of_words(const char *type, const char *name)
{
    for (size_t length; *(name = skip_punctuation(name)); name += length) {
        length = word_length(name);
        const char *rest = after_word(type, name, length);
        if (rest && (!*rest || is_made_of_words(rest, name + length)))
            return true;
    }
    return false;
}

bool card_is_of_type(const struct card *card, const char *type)
{
    static const char *const brands[] = { "nvidia", "tesla" }; /* a card's name has one or the other, FfDL's both */
    if (!type)
        return true;
    type = skip_punctuation(type);
    for (size_t i = 0; i < COUNT(brands); i++) {
        const char *rest = after_word(type, brands[i], strlen(brands[i]));
        if (!text_empty(rest))
            type = rest;
    }
    return is_made_of_words(type, card->name);
}

int64_t cards_count_of_type(struct cards cards, const char *type)
{
    int64_t count = 0;
    for (size_t i = 0; i < cards.count; i++)
        count += card_is_of_type(&cards.items[i], type);
    return count;
}

bool cards_equal(struct cards a, struct cards b)
{
    for (size_t i = 0; i < a.count && a.count == b.count; i++) {
        const struct card *x = &a.items[i], *y = &b.items[i];
        if (!text_equal(x->uuid, y->uuid) || !text_equal(x->name, y->name) || x->index != y->index ||
            x->memory_bytes != y->memory_bytes)
            return false;
    }
    return a.count == b.count;
}

static size_t count_named(const struct card *cards, size_t count, const char *name)
{
    size_t named = 0;
    for (size_t i = 0; i < count; i++)
        named += text_equal(cards[i].name, name);
    return named;
}

const char *cards_describe(struct arena *arena, struct cards cards)
{
    AUTO_BUF text = { 0 };
    for (size_t i = 0; i < cards.count; i++) {
        const char *name = cards.items[i].name;
        if (count_named(cards.items, i, name) == 0)
            buf_printf(&text, "%s%zu x %s", i > 0 ? ", " : "", count_named(cards.items, cards.count, name), name);
    }
    return arena_strdup(arena, buf_text(&text));
}

json_t *cards_to_json(struct cards cards)
{
    json_t *list = memory_check(json_array());
    for (size_t i = 0; i < cards.count; i++) {
        const struct card *card = &cards.items[i];
        json_array_append_new(list, json_pack("{si ss ss sI}", "index", card->index, "uuid", card->uuid, "name",
                                              card->name, "memory_bytes", (json_int_t)card->memory_bytes));
    }
    return list;
}

struct cards cards_from_json(struct arena *arena, const json_t *json)
{
    struct cards cards = { 0 };
    size_t index;
    const json_t *item;
    json_array_foreach (json, index, item)
        *ARENA_PUSH(arena, cards.items, cards.count) = (struct card){
            .uuid = json_member_copy(arena, item, "uuid"),
            .name = json_member_copy(arena, item, "name"),
            .index = (int)json_member_int(item, "index"),
            .memory_bytes = json_member_int(item, "memory_bytes"),
        };
    return cards;
}
