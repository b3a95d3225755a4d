/* The text of a progress bar. */
#pragma once

#include "base/buf.h"

struct bar {
    int64_t step, first_step; /* `first_step` had been taken when `seconds` began */
    int64_t last_step;        /* 0 if there is none, and so no time left to tell */
    double seconds;
    const char *figures; /* such as "loss 0.5879" */
};

/* Appends at most `columns` characters. On a narrow screen the figures go first, and then the bar itself. */
void bar_format(const struct bar *bar, int columns, struct buf *text);
