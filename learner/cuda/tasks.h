/* Spreads a list of calls over the card's lanes, so that those which share no memory can run side by side. */
#pragma once

#include "cuda/card.h"

struct task {
    const struct call *calls; /* one, or several that are launched as one */
    size_t n_calls;
    int lane;
    const struct task *after[CARD_LANES]; /* for each other lane, the last task there that must end first, or NULL */
};

struct tasks {
    struct task *items;
    size_t count;
};

/* Pure. Launched in their order, each after those that it names, the tasks do what the calls do one by one. */
struct tasks tasks_plan(struct arena *arena, const struct call *calls, size_t count);
