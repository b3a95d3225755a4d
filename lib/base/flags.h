/* Command lines. A flag may stand before or after the other words, as `--name value` or `--name=value`; `-` and `_`
 * are alike in its name; and all that follows `--` is words. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "base/err.h"

/* Exactly one of the four targets is set. It keeps its value when the flag is not given. */
struct flag {
    const char *name;  /* without dashes; NULL ends a table */
    const char *value; /* what the help calls the value, such as "DIR"; NULL for a switch */
    const char *help;
    char letter; /* also known as -x, unless 0 */
    bool *on;
    const char **text;
    int64_t *integer;
    double *number;
    double min, max; /* for `integer` and `number` */
};

struct words {
    const char **items;
    size_t count;
    bool help; /* -h or --help was given */
};

/* Reads `argv`, which holds neither the program's name nor a verb. ERR_INVALID names the flag and the cure. */
MUST_USE struct err *flags_parse(struct arena *arena, const struct flag *flags, int argc, char *const *argv,
                                 struct words *words);
/* A line of help for each flag. */
void flags_print(const struct flag *flags, FILE *to);
