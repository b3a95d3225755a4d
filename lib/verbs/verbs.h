/* A program made of verbs, such as `ffdl train`. Dispatch, help and the count of arguments all come from one table. */
#pragma once

#include "base/flags.h"

enum { EXIT_USAGE = 2, EXIT_UNKNOWN_VERB = 3 };

struct verb {
    const char *name; /* NULL ends the table */
    /* One word for each, such as "MANIFEST MODEL"; or "". A last one such as "[FILE...]" stands for any number. */
    const char *arguments;
    const char *summary;
    const struct flag *flags;                                              /* or NULL */
    struct err *(*run)(struct arena *arena, const char *const *arguments); /* they end with NULL */
};

struct program {
    const char *name, *summary;
    const char *epilogue; /* ends the help */
    const struct verb *verbs;
    const char *failure; /* what goes before an error's message on stderr */
};

/* Gives the exit status. */
int verbs_main(const struct program *program, int argc, char *const *argv);
