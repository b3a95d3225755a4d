/* Things by their names, in an arena. `{ arena }` is an empty one. */
#pragma once

#include "base/arena.h"

struct index {
    struct arena *arena;
    struct index_entry {
        const char *name;
        void *thing;
    } * entries;
    size_t count, capacity;
};

/* NULL if there is none, or if `name` is NULL. */
void *index_get(const struct index *index, const char *name);
/* Borrows `name`, and replaces what it had. */
void index_put(struct index *index, const char *name, void *thing);
