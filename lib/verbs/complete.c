/* What the Tab key offers. The shells only relay it, so none of them holds a copy of the table. */
#include "verbs/verbs.h"

#include <string.h>

#include "base/text.h"

struct offers {
    struct arena *arena;
    struct completion completion;
    struct buf *lines;
};

static void offer(struct offers *offers, const char *word, const char *help)
{
    if (text_starts_with(word, offers->completion.stem))
        buf_printf(offers->lines, "%s%s\t%s\n", offers->completion.lead, word, help);
}

/* The first words of the verbs, or the second words of those in `group`. */
static void offer_verbs(struct offers *offers, const struct program *program, const char *group)
{
    const char *previous = NULL;
    for (const struct verb *verb = program->verbs; verb->name; verb++) {
        char *second = arena_strdup(offers->arena, verb->name), *first = strsep(&second, " ");
        if (second && text_equal(first, group))
            offer(offers, second, verb_headline(offers->arena, verb));
        else if (!group && verb_is_listed(verb) && !text_equal(first, previous))
            offer(offers, first, second ? "" : verb_headline(offers->arena, verb));
        previous = first;
    }
}

static void offer_value(struct offers *offers, const char *name)
{
    if (!name || !strchr(name, '|')) {
        offers->completion.wanted = name;
        return;
    }
    for (char *rest = arena_strdup(offers->arena, name); rest;)
        offer(offers, strsep(&rest, "|"), "");
}

/* What the flag `word` calls its value; NULL if it is a switch, or no flag. */
static const char *value_of(struct arena *arena, const struct verb *verb, const char *word)
{
    for (const struct flag *flag = verb_flags(verb); flag->name; flag++)
        if (text_equal(word, arena_printf(arena, "--%s", flag->name)) ||
            (flag->letter && text_equal(word, arena_printf(arena, "-%c", flag->letter))))
            return flag->value;
    return NULL;
}

/* What the table calls the argument at `index`, bare of brackets and dots; NULL if there can be none. */
static const char *argument_at(struct arena *arena, const struct verb *verb, size_t index)
{
    char *rest = arena_strdup(arena, verb->arguments), *name = strsep(&rest, " ");
    for (; index > 0 && name && !strstr(name, "..."); index--)
        name = strsep(&rest, " ");
    if (text_empty(name))
        return NULL;
    name += *name == '[';
    return arena_copy(arena, name, strcspn(name, "[]."));
}

static void offer_flags(struct offers *offers, const struct verb *verb)
{
    const char *word = offers->completion.stem, *equals = strchr(word, '=');
    if (equals) {
        offers->completion.lead = arena_copy(offers->arena, word, equals + 1 - word);
        offers->completion.stem = equals + 1;
        offer_value(offers, value_of(offers->arena, verb, arena_copy(offers->arena, word, equals - word)));
        return;
    }
    for (const struct flag *flag = verb_flags(verb); flag->name; flag++)
        offer(offers, arena_printf(offers->arena, "--%s", flag->name), flag->help);
    offer(offers, "--help", "List the flags");
}

/* `words` are those between the verb and the one being typed. */
static void offer_after(struct offers *offers, const struct verb *verb, const char *const *words, size_t count)
{
    const char *awaited = NULL;
    size_t arguments = 0;
    for (size_t i = 0; i < count; i++) {
        arguments += !awaited && words[i][0] != '-';
        awaited = awaited ? NULL : value_of(offers->arena, verb, words[i]);
    }
    if (awaited)
        offer_value(offers, awaited);
    else if (offers->completion.stem[0] == '-')
        offer_flags(offers, verb);
    else
        offer_value(offers, argument_at(offers->arena, verb, arguments));
}

struct completion verbs_complete(struct arena *arena, const struct program *program, const char *const *words,
                                 struct buf *lines)
{
    bool help = text_equal(words[0], "help") && words[1];
    words += help;
    size_t finished = 0;
    while (words[finished + 1])
        finished++;
    struct offers offers = { arena, { .lead = "", .stem = words[finished] }, lines };
    const struct verb *verb = verbs_find(program, words);
    size_t taken = verb ? verbs_count_words(verb->name) : SIZE_MAX;
    if (taken <= finished && !help)
        offer_after(&offers, verb, words + taken, finished - taken);
    else if (finished < 2)
        offer_verbs(&offers, program, finished ? words[0] : NULL);
    return offers.completion;
}
