#include "base/flags.h"

#include <string.h>

#include "base/text.h"

enum { USAGE_COLUMNS = 26 };

static bool same_name(const char *a, const char *b)
{
    for (; *a && *b; a++, b++)
        if (*a != *b && !(strchr("-_", *a) && strchr("-_", *b)))
            return false;
    return *a == *b;
}

static const struct flag *find(const struct flag *flags, const char *name)
{
    for (; flags->name; flags++)
        if (same_name(flags->name, name) || (flags->letter && name[0] == flags->letter && !name[1]))
            return flags;
    return NULL;
}

static struct err *refuse_unknown(struct arena *arena, const struct flag *flags, const char *name)
{
    const char **names = NULL;
    size_t count = 0;
    do
        *ARENA_PUSH(arena, names, count) = flags->name;
    while (flags++->name);
    const char *nearest = text_nearest(name, names);
    if (nearest)
        return err_new(ERR_INVALID, "unknown flag --%s; did you mean --%s?", name, nearest);
    return err_new(ERR_INVALID, "unknown flag --%s; -h lists the flags", name);
}

static struct err *assign(const struct flag *flag, const char *value)
{
    if (flag->on) {
        *flag->on = text_equal(value, "true");
        if (!*flag->on && !text_equal(value, "false"))
            return err_new(ERR_INVALID, "--%s takes no value; leave out '=%s'", flag->name, value);
    } else if (flag->text) {
        *flag->text = value;
    } else if (flag->integer) {
        if (!text_to_int(value, flag->integer) || (double)*flag->integer < flag->min ||
            (double)*flag->integer > flag->max)
            return err_new(ERR_INVALID, "--%s takes a whole number from %.0f to %.0f, not '%s'", flag->name, flag->min,
                           flag->max, value);
    } else if (!text_to_double(value, flag->number) || *flag->number < flag->min || *flag->number > flag->max) {
        return err_new(ERR_INVALID, "--%s takes a number from %g to %g, not '%s'", flag->name, flag->min, flag->max,
                       value);
    }
    return NULL;
}

/* Reads the flag at argv[*at], and moves *at past a value that stands apart. */
static struct err *read_flag(struct arena *arena, const struct flag *flags, int argc, char *const *argv, int *at)
{
    const char *start = argv[*at] + (argv[*at][1] == '-' ? 2 : 1), *equals = strchr(start, '=');
    const char *name = arena_copy(arena, start, strcspn(start, "="));
    const struct flag *flag = find(flags, name);
    if (!flag)
        return refuse_unknown(arena, flags, name);
    if (equals)
        return assign(flag, equals + 1);
    if (flag->on)
        return assign(flag, "true");
    if (*at + 1 == argc)
        return err_new(ERR_INVALID, "--%s needs a value: --%s %s", flag->name, flag->name, flag->value);
    return assign(flag, argv[++*at]);
}

struct err *flags_parse(struct arena *arena, const struct flag *flags, int argc, char *const *argv, struct words *words)
{
    *words = (struct words){ 0 };
    bool only_words = false;
    for (int at = 0; at < argc; at++) {
        const char *word = argv[at];
        if (only_words || word[0] != '-' || !word[1])
            *ARENA_PUSH(arena, words->items, words->count) = word;
        else if (text_equal(word, "--"))
            only_words = true;
        else if (text_equal(word, "-h") || text_equal(word, "--help"))
            words->help = true;
        else
            TRY(read_flag(arena, flags, argc, argv, &at));
    }
    return NULL;
}

void flags_print(const struct flag *flags, FILE *to)
{
    AUTO(arena) scratch = arena_new();
    for (; flags->name; flags++) {
        const char *letter = flags->letter ? arena_printf(scratch, "-%c, ", flags->letter) : "";
        const char *usage = arena_printf(scratch, "%s--%s %s", letter, flags->name, flags->value ? flags->value : "");
        bool fits = strlen(usage) <= USAGE_COLUMNS; /* or its help goes on the next line */
        fprintf(to, "  %-*s%s%*s%s\n", USAGE_COLUMNS, usage, fits ? "" : "\n", fits ? 1 : USAGE_COLUMNS + 3, "",
                flags->help);
    }
}
