/* Many transfers, --parallel at a time. */
#pragma once

#include "cli/transfer.h"

struct batch {
    struct arena *arena;
    const char *folder; /* for those that go `inside` one; it is made if it is missing */
    struct transfer *items;
    size_t count;
};

/* One that has an `err` already is only reported. */
void batch_add(struct batch *batch, struct transfer transfer);
/* Moves all that can be moved, and prints a line for each file and then OK, or else the JSON of them. Ctrl-C leaves no
 * part of a file behind. */
MUST_USE struct err *batch_run(struct batch *batch, struct client *client);
